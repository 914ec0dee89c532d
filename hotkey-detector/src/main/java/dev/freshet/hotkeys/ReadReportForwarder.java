package dev.freshet.hotkeys;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.base.Stopwatch;
import dev.freshet.core.hot.KeyCounts;
import dev.freshet.core.hot.ReadReportStream;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.topics.DeploymentTopics;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Moves clients' reports from Redis to Kafka, split so that each key keeps to one partition. */
final class ReadReportForwarder implements AutoCloseable {
  /** A shard that takes longer is heard in a later step, and holds no other back. */
  private static final Duration PATIENCE = Duration.ofMillis(50);

  private static final Duration QUIET_AFTER = Duration.ofSeconds(5);

  private final Stopwatch sinceReport = Stopwatch.createStarted();
  private final ExecutorService decoder = Executors.newSingleThreadExecutor();
  private final ShardRouter shards;
  private final String topic;
  private final Producer<byte[], byte[]> producer;
  private final HotKeyThresholds thresholds;
  private final ThrottledFailureLog failureLog;
  private final Map<Shard, CompletableFuture<List<KeyCounts>>> asked = new HashMap<>();

  ReadReportForwarder(
      ShardRouter shards,
      DeploymentTopics topics,
      HotKeyThresholds thresholds,
      ThrottledFailureLog failureLog) {
    this.shards = shards;
    this.topic = topics.readCounts();
    this.producer = topics.producer();
    this.thresholds = thresholds;
    this.failureLog = failureLog;
  }

  /** Returns whether a shard answered. */
  boolean step() {
    try {
      for (Shard shard : shards.map().join().shards()) {
        asked.computeIfAbsent(
            shard,
            idle -> shards.link(shard).thenCompose(link -> ReadReportStream.take(link, decoder)));
      }
      CompletableFuture.allOf(asked.values().toArray(CompletableFuture<?>[]::new))
          .completeOnTimeout(null, PATIENCE.toMillis(), MILLISECONDS)
          .join();
    } catch (CompletionException e) {
      failureLog.report("take read counts from Redis", e);
    }
    boolean answered = false;
    for (var replies = asked.values().iterator(); replies.hasNext(); ) {
      CompletableFuture<List<KeyCounts>> reply = replies.next();
      if (reply.isDone()) {
        replies.remove();
        if (!reply.isCompletedExceptionally()) {
          answered = true;
          reply.join().forEach(this::send);
        }
      }
    }
    return answered;
  }

  /** Whether no client has reported a read for a while. */
  boolean isQuiet() {
    return sinceReport.elapsed().compareTo(QUIET_AFTER) > 0;
  }

  @Override
  public void close() {
    decoder.shutdown();
    producer.close(Duration.ZERO);
  }

  private void send(KeyCounts report) {
    sinceReport.reset().start();
    int partitions = producer.partitionsFor(topic).size();
    Map<Integer, Map<EntryName, Long>> shares = new HashMap<>();
    report
        .counts()
        .forEach(
            (name, reads) -> {
              if (thresholds.of(name).isPresent()) {
                int partition = Math.floorMod(name.text().hashCode(), partitions);
                shares.computeIfAbsent(partition, first -> new HashMap<>()).put(name, reads);
              }
            });
    shares.forEach(
        (partition, share) -> send(partition, new KeyCounts(report.from(), report.to(), share)));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The callback hears of a failure.
  private void send(int partition, KeyCounts share) {
    producer.send(
        new ProducerRecord<>(topic, partition, null, share.encode()),
        (sent, failure) -> {
          if (failure != null) {
            failureLog.report("send read counts to Kafka", failure);
          }
        });
  }
}
