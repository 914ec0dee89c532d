package dev.freshet.hotkeys;

import dev.freshet.core.hot.KeyCounts;
import dev.freshet.core.key.EntryName;
import java.time.Duration;
import java.util.Map;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Publishes the hot keys of one partition, on a Kafka Streams thread.
 *
 * <p>The list is published at once when a key becomes hot, and otherwise on a wall-clock timer,
 * because stream time stands still when traffic stops. The state is at most seconds old, so it has
 * no changelog.
 */
final class HotKeyProcessor implements Processor<byte[], KeyCounts, Void, Void> {
  private static final Logger log = LoggerFactory.getLogger(HotKeyProcessor.class);
  private static final Duration PUBLISH_INTERVAL = Duration.ofMillis(500);
  private static final int EMPTY_LIST_WRITES = 10;

  private final HotKeyTracker tracker;
  private final HotKeyPublisher publisher;
  private int partition;
  private long startedAt;

  private boolean anyHot;

  /**
   * How many more times to publish an empty list. Redis may still list keys, perhaps from a
   * previous detector, and any single write may fail.
   */
  private int emptyListWritesLeft = EMPTY_LIST_WRITES;

  HotKeyProcessor(HotKeyThresholds thresholds, HotKeyPublisher publisher) {
    this.tracker = new HotKeyTracker(thresholds::of);
    this.publisher = publisher;
  }

  @Override
  public void init(ProcessorContext<Void, Void> context) {
    partition = context.taskId().partition();
    startedAt = System.currentTimeMillis();
    context.schedule(
        PUBLISH_INTERVAL, PunctuationType.WALL_CLOCK_TIME, scheduled -> expireAndPublish());
  }

  @Override
  public void process(Record<byte[], KeyCounts> record) {
    long now = System.currentTimeMillis();
    if (record.value() != null && tracker.add(record.value(), now)) {
      publish(now);
    }
  }

  private void expireAndPublish() {
    long now = System.currentTimeMillis();
    tracker.expire(now);
    // Until this processor has seen a whole window, a previous detector's list is more accurate.
    if (Math.abs(now - startedAt) > ReadRateWindow.PAST.toMillis()) {
      publish(now);
    }
  }

  private void publish(long now) {
    Map<EntryName, Long> hot = tracker.hotKeys(now);
    if (!anyHot && !hot.isEmpty()) {
      log.info("A key has become hot; see `freshet hot-keys`");
    }
    anyHot = !hot.isEmpty();
    if (anyHot || emptyListWritesLeft > 0) {
      emptyListWritesLeft = anyHot ? EMPTY_LIST_WRITES : emptyListWritesLeft - 1;
      publisher.publishHotKeys(
          partition, new KeyCounts(now - ReadRateWindow.PAST.toMillis(), now, hot));
    }
  }
}
