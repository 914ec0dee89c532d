package dev.freshet.invalidator;

import static org.awaitility.Awaitility.await;

import com.google.common.collect.Maps;
import dev.freshet.core.TimeSource;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.key.KeyType;
import dev.freshet.core.mark.BeatCacheList;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.mark.ShardMark;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.settings.SettingNodeConverter;
import dev.freshet.topics.DeadLetter;
import dev.freshet.topics.InvalidationRecord;
import dev.freshet.topics.LagLimit;
import dev.freshet.topics.PipelineMessage;
import dev.freshet.topics.SequenceStamp;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.awaitility.core.ConditionFactory;

/**
 * An invalidator between a topic in memory and a real Redis. The test plays the cdc-consumer, and
 * runs each of the invalidator's steps on its own thread.
 */
final class InvalidatorFixture implements AutoCloseable {
  /** The stamp before a partition's first record. */
  static final SequenceStamp START =
      new SequenceStamp(new SequenceStamp.LogPosition(1, 0), SequenceStamp.LogPosition.NONE);

  private static final KeyShape SHAPE = new KeyShape(List.of("id"), List.of(KeyType.INTEGER));
  private static final Duration MAX_LAG = Duration.ofSeconds(5);
  private static final AtomicInteger count = new AtomicInteger();

  final DeploymentSettings deployment;
  final ShardRouter shards;
  final InMemoryTopic.Log log = new InMemoryTopic.Log();
  final List<DeadLetter> deadLetters = new ArrayList<>();

  private final SequenceStamp[] stamps = {START, START};
  private InMemoryTopic topic;
  private ShardDispatcher dispatcher;
  private long lastBeat = 1_000;
  private Duration stepTime = Duration.ZERO;
  private long ticks;

  private InvalidatorFixture(String redisUri) {
    deployment = settings(redisUri);
    shards = new ShardRouter(deployment);
    restart();
  }

  /** Returns an invalidator that has yet to take its first step. */
  static InvalidatorFixture unmarked(String redisUri) {
    return new InvalidatorFixture(redisUri);
  }

  /** Returns an invalidator that has written a mark on every shard. */
  static InvalidatorFixture marked(String redisUri) {
    InvalidatorFixture invalidator = unmarked(redisUri);
    invalidator.beatUntilMarked();
    return invalidator;
  }

  /** Returns a new deployment with four caches and three evict rules. */
  static DeploymentSettings settings(String redisUri) {
    return DeploymentSettings.readWithRules(
        SettingNodeConverter.open(
            Map.of(
                "name", "shop" + count.incrementAndGet(),
                "redis", Map.of("uri", redisUri, "timeout", "20s"),
                "caches",
                    Map.of(
                        "item", Map.of("table", "item"),
                        "album", Map.of("table", "album"),
                        "filtered", Map.of("table", "item", "bloom", "1%"),
                        "refreshed", Map.of("table", "item", "on-change", "refresh")),
                "evict",
                    List.of(
                        Map.of("table", "once", "key", "once:{id}", "delay", "none"),
                        Map.of("table", "twice", "key", "twice:{id}", "delay", "1h"),
                        Map.of(
                            "table",
                            "scanned",
                            "key",
                            "scanned:{id}",
                            "delay",
                            "none",
                            "scan-on-flush",
                            true)))));
  }

  static BeatCacheList listing(List<CacheSettings> caches) {
    return new BeatCacheList(
        Maps.toMap(caches.stream().map(CacheSettings::fingerprint).toList(), cache -> SHAPE));
  }

  static ConditionFactory eventually() {
    return await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofSeconds(30));
  }

  /** Replaces the invalidator with one that knows only what the topic and Redis hold. */
  void restart() {
    TimeSource time =
        new TimeSource() {
          @Override
          public long tick() {
            return ticks;
          }
        };
    topic = new InMemoryTopic(log);
    InvalidationConsumer consumer =
        new InvalidationConsumer(
            topic, InMemoryTopic.NAME, new LagLimit(Optional.of(MAX_LAG)), time);
    dispatcher = new ShardDispatcher(deployment, consumer, shards, deadLetters::add);
    topic.assignAllPartitions();
  }

  /** Sets how much each step counts towards {@code max-lag}, which is five seconds. */
  void eachStepTakes(Duration time) {
    stepTime = time;
  }

  /** Takes a cache's name, or {@code evict(TABLE)} for a rule. */
  Fingerprint fingerprint(String cache) {
    return deployment.cachesAndRules().stream()
        .filter(each -> each.name().equals(cache))
        .findAny()
        .orElseThrow()
        .fingerprint();
  }

  EntryName name(String cache, int id) {
    return EntryName.of(fingerprint(cache), List.of("" + id));
  }

  /** Stores an entry, whose value the invalidator never reads. */
  EntryName store(String cache, int id) {
    EntryName name = name(cache, id);
    byte[] key = shards.keyOf(name);
    shards.ask(key, link -> link.call(redis -> redis.set(key, new byte[1]))).join();
    return name;
  }

  boolean isStored(EntryName name) {
    byte[] key = shards.keyOf(name);
    return shards.ask(key, link -> link.get(key)).join() != null;
  }

  void publish(int partition, PipelineMessage message) {
    stamps[partition] = stamps[partition].next();
    log.append(partition, new InvalidationRecord(stamps[partition], message).encode());
  }

  void invalidate(int partition, EntryName... names) {
    publish(partition, new PipelineMessage.Invalidations(List.of(names)));
  }

  /** Uses up a sequence number, as does a record that Kafka then loses. */
  void loseRecord(int partition) {
    stamps[partition] = stamps[partition].next();
  }

  /** Goes on as a new run of the cdc-consumer, with or without the last run's checkpoint. */
  void startNewRun(boolean fromCheckpoint) {
    for (int i = 0; i < stamps.length; i++) {
      SequenceStamp.LogPosition last = stamps[i].own();
      stamps[i] =
          new SequenceStamp(
              new SequenceStamp.LogPosition(last.run() + 1, 0),
              fromCheckpoint ? last : SequenceStamp.LogPosition.NONE);
    }
  }

  /** Returns a beat that is later than all before, and lists every cache and rule. */
  PipelineMessage.Beat nextBeat() {
    return nextBeat(deployment.cachesAndRules());
  }

  PipelineMessage.Beat nextBeat(List<CacheSettings> listed) {
    return new PipelineMessage.Beat(++lastBeat, InMemoryTopic.PARTITIONS, listing(listed));
  }

  /** Publishes a beat to every partition, and returns its time. */
  long beat() {
    PipelineMessage.Beat beat = nextBeat();
    IntStream.range(0, InMemoryTopic.PARTITIONS).forEach(partition -> publish(partition, beat));
    return beat.time();
  }

  /** Steps until every record has been read, and applied or refused. */
  void consume() {
    stepUntil(() -> topic.isReadToTheEnd());
  }

  void stepUntil(BooleanSupplier condition) {
    eventually()
        .until(
            () -> {
              step();
              return condition.getAsBoolean();
            });
  }

  /** Beats and steps until every shard's mark has the time of the latest beat. */
  void beatUntilMarked() {
    eventually()
        .until(
            () -> {
              long time = beat();
              step();
              return allShards().stream().allMatch(shard -> markTime(shard) == time);
            });
  }

  List<Shard> allShards() {
    return shards.map().join().shards();
  }

  ShardConnection link() {
    return shards.connectionTo(allShards().get(0)).join();
  }

  ShardMark mark() {
    return mark(allShards().get(0));
  }

  ShardMark mark(Shard shard) {
    return shards.connectionTo(shard).thenCompose(ShardMark::read).join();
  }

  long markTime() {
    return markTime(allShards().get(0));
  }

  long markTime(Shard shard) {
    return mark(shard).time().map(Instant::toEpochMilli).orElse(Mark.Coverage.NO_TIME);
  }

  long generation(String cache) {
    return mark().of(fingerprint(cache)).generation();
  }

  @Override
  public void close() {
    shards.close();
  }

  private void step() {
    ticks += stepTime.toNanos();
    dispatcher.step();
  }
}
