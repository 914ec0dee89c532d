package dev.freshet.warmer;

import static java.util.Objects.requireNonNull;

import dev.freshet.core.filter.Block;
import dev.freshet.core.filter.Filter;
import dev.freshet.core.filter.Probe;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.Shards;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Fingerprint;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Function;
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Builds a cache's Bloom filter on every shard, whenever a block is missing, flushed or full. One
 * scan of the keys sizes the blocks, and a second fills them; see {@link Filter} for why that is
 * sound.
 */
final class FilterJob implements Job {
  private static final Logger log = LoggerFactory.getLogger(Warmer.class);

  /** Scanning this many keys counts as loading one. */
  private static final int KEYS_PER_LOAD = 10;

  private final CacheSettings cache;
  private final Fingerprint fingerprint;
  private final double falsePositives;
  private final Shards shards;
  private final DataSource primary;
  private final OptionalInt rate;

  private record Place(Shard shard, int block) {}

  FilterJob(CacheSettings cache, Shards shards, DataSource primary, OptionalInt rate) {
    this.cache = cache;
    this.fingerprint = cache.fingerprint();
    this.falsePositives = cache.bloom().orElseThrow();
    this.shards = shards;
    this.primary = primary;
    this.rate = rate;
  }

  @Override
  public String id() {
    return "filter:" + fingerprint;
  }

  @Override
  public Optional<String> generations() {
    return Survey.of(shards, fingerprint).map(Survey::digest);
  }

  @Override
  public boolean isScheduled(long lastStart, long now) {
    return false;
  }

  @Override
  public boolean isUndone(Ledger last, String generations) {
    List<CompletableFuture<Boolean>> sound = new ArrayList<>();
    Survey.require(shards, fingerprint)
        .generations()
        .forEach(
            (shard, generation) ->
                sound.add(on(shard, filter -> filter.tend(generation, falsePositives))));
    return !sound.stream().allMatch(CompletableFuture::join);
  }

  @Override
  public void run(Shift shift) throws SQLException, InterruptedException {
    Survey survey = Survey.require(shards, fingerprint);
    Map<Place, Long> counts = new HashMap<>();
    scan(survey, shift, (place, probe) -> counts.merge(place, 1L, Long::sum));

    Map<Place, Block> blocks = new HashMap<>();
    for (Map.Entry<Shard, Long> shard : survey.generations().entrySet()) {
      for (int index = 0; index < Probe.BLOCKS; index++) {
        Place place = new Place(shard.getKey(), index);
        Block block = new Block(counts.getOrDefault(place, 0L), falsePositives, shard.getValue());
        blocks.put(place, block);
        store(place.shard(), filter -> filter.begin(place.block(), block), shift);
      }
    }
    scan(survey, shift, (place, probe) -> requireNonNull(blocks.get(place)).add(probe));

    // A block that was lost meanwhile is found missing at the next look.
    for (Map.Entry<Place, Block> each : blocks.entrySet()) {
      store(
          each.getKey().shard(),
          filter -> filter.seal(each.getKey().block(), each.getValue()),
          shift);
    }
    log.info(
        "Built the Bloom filter of cache '{}' for {} keys",
        cache.name(),
        counts.values().stream().mapToLong(Long::longValue).sum());
    if (blocks.values().stream().anyMatch(Block::isTooSmall)) {
      log.warn(
          "The Bloom filter of cache '{}' has reached its limit for a shard, and errs more often"
              + " than is set",
          cache.name());
    }
  }

  @Override
  public String toString() {
    return "building of the Bloom filter of cache '" + cache.name() + "'";
  }

  private void scan(Survey survey, Shift shift, BiConsumer<Place, Probe> action)
      throws SQLException, InterruptedException {
    KeyScan scan = KeyScan.ofTable(primary, cache, survey.shape()).requiringEveryRow(cache, survey);
    Pace pace = new Pace(rate, 1);
    AtomicLong askedAt = new AtomicLong(System.nanoTime());

    scan.forEachPage(
        List.of(),
        (page, cursor) -> {
          Duration took = Duration.ofNanos(System.nanoTime() - askedAt.get());
          for (List<String> parts : page) {
            EntryName name = EntryName.of(fingerprint, parts);
            Probe probe = Probe.of(name);
            // A slot without an owner is in no mark; whichever shard gets it starts a new one.
            Optional.ofNullable(survey.map().shardOf(shards.keyOf(name)))
                .ifPresent(shard -> action.accept(new Place(shard, probe.block()), probe));
          }
          shift.rest(pace.after(page.size() / KEYS_PER_LOAD, took, took));
          askedAt.set(System.nanoTime());
        });
  }

  private CompletableFuture<Boolean> on(
      Shard shard, Function<Filter, CompletableFuture<Boolean>> request) {
    return shards.link(shard).thenCompose(link -> request.apply(new Filter(link, fingerprint)));
  }

  /** Starting afresh would scan the table again and again for as long as Redis is full. */
  private void store(Shard shard, Function<Filter, CompletableFuture<Boolean>> request, Shift shift)
      throws InterruptedException {
    AtomicBoolean told = new AtomicBoolean();
    shift.untilRedisHasRoom(
        () -> on(shard, request),
        () -> {
          if (!told.getAndSet(true)) {
            log.warn("The {} waits, because Redis is full", this);
          }
        });
  }
}
