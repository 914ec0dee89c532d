package dev.freshet.hotkeys;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Sets;
import dev.freshet.core.hot.KeyCounts;
import dev.freshet.core.key.EntryName;
import dev.freshet.topics.DeploymentTopics;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.Stores;

/**
 * Ranks the most-read keys of one partition, on a Kafka Streams thread. The scores are kept in a
 * state store whose changelog is in Kafka. The ranking is rewritten to Redis every {@link
 * #RANK_INTERVAL}, so it comes back by itself after Redis loses its data.
 */
final class RankingProcessor implements Processor<byte[], KeyCounts, Void, Void> {
  private static final Duration RANK_INTERVAL = Duration.ofSeconds(10);

  private final HotKeyPublisher publisher;
  private final Map<EntryName, Long> recentReads = new HashMap<>();

  RankingProcessor(HotKeyPublisher publisher) {
    this.publisher = publisher;
  }

  static StoreBuilder<?> store() {
    return Stores.keyValueStoreBuilder(
        Stores.inMemoryKeyValueStore(DeploymentTopics.RANKING_STORE),
        Serdes.String(),
        Serdes.ByteArray());
  }

  @Override
  public void init(ProcessorContext<Void, Void> context) {
    KeyValueStore<String, byte[]> store = context.getStateStore(DeploymentTopics.RANKING_STORE);
    int partition = context.taskId().partition();
    context.schedule(
        RANK_INTERVAL, PunctuationType.WALL_CLOCK_TIME, now -> rank(store, partition, now));
  }

  @Override
  public void process(Record<byte[], KeyCounts> record) {
    requireNonNullElse(record.value(), KeyCounts.NONE)
        .counts()
        .forEach(
            (name, reads) -> {
              if (recentReads.size() < TopKeySelector.MAX_KEYS || recentReads.containsKey(name)) {
                recentReads.merge(name, reads, Long::sum);
              }
            });
  }

  private void rank(KeyValueStore<String, byte[]> store, int partition, long now) {
    Map<EntryName, DecayingScore> scores = new HashMap<>();
    try (KeyValueIterator<String, byte[]> all = store.all()) {
      all.forEachRemaining(
          each -> scores.put(new EntryName(each.key), DecayingScore.decode(each.value)));
    }
    Set<EntryName> dropped = new HashSet<>(scores.keySet());
    TopKeySelector.updateAndSelect(scores, recentReads, now)
        .forEach(
            (cache, leaders) -> {
              dropped.removeAll(leaders.keySet());
              for (EntryName name : Sets.intersection(leaders.keySet(), recentReads.keySet())) {
                store.put(name.text(), requireNonNull(scores.get(name)).encode());
              }
              publisher.publishRanking(cache, partition, new KeyCounts(0, now, leaders));
            });
    dropped.forEach(name -> store.delete(name.text()));
    recentReads.clear();
  }
}
