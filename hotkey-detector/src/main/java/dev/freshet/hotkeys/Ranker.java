package dev.freshet.hotkeys;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Sets;
import dev.freshet.core.hot.KeyCounts;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.topics.Topics;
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
 * Keeps one partition's most-read keys in a store whose changelog is in Kafka. It writes them to
 * Redis again and again, so they return by themselves after Redis has lost them.
 */
final class Ranker implements Processor<byte[], KeyCounts, Void, Void> {
  private static final Duration RANK_EVERY = Duration.ofSeconds(10);
  private static final int MOST_PER_CACHE = 10_000;

  /** In the store, and again among the reads that wait to be added to it. */
  private static final int MOST_KEYS = 100_000;

  private final Bulletin bulletin;
  private final Map<EntryName, Long> recent = new HashMap<>();

  Ranker(Bulletin bulletin) {
    this.bulletin = bulletin;
  }

  static StoreBuilder<?> store() {
    return Stores.keyValueStoreBuilder(
        Stores.inMemoryKeyValueStore(Topics.RANKING_STORE), Serdes.String(), Serdes.ByteArray());
  }

  @Override
  public void init(ProcessorContext<Void, Void> context) {
    KeyValueStore<String, byte[]> store = context.getStateStore(Topics.RANKING_STORE);
    int partition = context.taskId().partition();
    context.schedule(
        RANK_EVERY, PunctuationType.WALL_CLOCK_TIME, now -> rank(store, partition, now));
  }

  @Override
  public void process(Record<byte[], KeyCounts> record) {
    requireNonNullElse(record.value(), KeyCounts.NONE)
        .counts()
        .forEach(
            (name, reads) -> {
              if (recent.size() < MOST_KEYS || recent.containsKey(name)) {
                recent.merge(name, reads, Long::sum);
              }
            });
  }

  private void rank(KeyValueStore<String, byte[]> store, int partition, long now) {
    Map<EntryName, Score> scores = new HashMap<>();
    try (KeyValueIterator<String, byte[]> all = store.all()) {
      all.forEachRemaining(each -> scores.put(new EntryName(each.key), Score.decode(each.value)));
    }
    Set<EntryName> dropped = new HashSet<>(scores.keySet());
    recent.forEach(
        (name, reads) -> scores.put(name, scores.getOrDefault(name, Score.NONE).plus(reads, now)));
    leaders(scores, now)
        .forEach(
            (cache, leaders) -> {
              dropped.removeAll(leaders.keySet());
              for (EntryName name : Sets.intersection(leaders.keySet(), recent.keySet())) {
                store.put(name.text(), requireNonNull(scores.get(name)).encode());
              }
              bulletin.ranking(cache, partition, new KeyCounts(0, now, leaders));
            });
    dropped.forEach(name -> store.delete(name.text()));
    recent.clear();
  }

  /** Returns each cache's share of the places, without keys whose reads have faded to none. */
  static Map<Fingerprint, Map<EntryName, Long>> leaders(Map<EntryName, Score> scores, long now) {
    Map<Fingerprint, Map<EntryName, Long>> byCache = new HashMap<>();
    scores.forEach(
        (name, score) -> {
          long reads = Math.round(score.reads(now));
          if (reads > 0) {
            byCache.computeIfAbsent(name.fingerprint(), first -> new HashMap<>()).put(name, reads);
          }
        });
    byCache.replaceAll(
        (cache, all) ->
            KeyCounts.busiest(all, Math.min(MOST_PER_CACHE, MOST_KEYS / byCache.size())));
    return byCache;
  }
}
