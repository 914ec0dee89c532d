package dev.freshet.auditor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.collect.Iterables;
import com.google.common.collect.Iterators;
import com.google.common.collect.Maps;
import com.google.common.collect.Streams;
import com.google.common.util.concurrent.RateLimiter;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.mark.ShardMark;
import dev.freshet.core.redis.KeyScanner;
import dev.freshet.core.redis.RedisErrors;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Fingerprint;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/**
 * Scans one shard for the entries of the given caches, at a limited rate, for {@link
 * EntryVerifier}.
 */
final class EntryScanner {
  private static final int KEYS_PER_STEP = 100;

  /**
   * Scanning this many keys uses one permit of the rate limit. Scanning a key costs Redis far less
   * than comparing an entry costs the database.
   */
  private static final int KEYS_SCANNED_PER_PERMIT = 20;

  private final String deployment;
  private final Map<Fingerprint, CacheSettings> caches;
  private final ShardConnection connection;
  private final ShardMark mark;
  private final RateLimiter rate;

  EntryScanner(
      String deployment,
      Collection<CacheSettings> caches,
      ShardConnection connection,
      RateLimiter rate) {
    this.deployment = deployment;
    this.caches = Maps.uniqueIndex(caches, CacheSettings::fingerprint);
    this.connection = connection;
    this.mark = ShardMark.read(connection).join();
    this.rate = rate;
  }

  /** Returns the caches that the shard's mark does not list. No mark vouches for their entries. */
  List<String> unlistedCaches() {
    return caches.keySet().stream()
        .filter(cache -> mark.of(cache).coverage() == null)
        .map(Fingerprint::cache)
        .toList();
  }

  /** Returns every entry. Redis is read only as the stream is consumed. */
  Stream<AuditedEntry> all() {
    return scanFrom(0);
  }

  /**
   * Returns up to {@code size} entries, starting at a random SCAN cursor and wrapping around. The
   * order of a SCAN is unrelated to the keys' values.
   */
  Stream<AuditedEntry> sample(int size) {
    return Streams.concat(scanFrom(ThreadLocalRandom.current().nextInt()), scanFrom(0))
        .distinct()
        .limit(size);
  }

  private Stream<AuditedEntry> scanFrom(int start) {
    String only = caches.size() == 1 ? Iterables.getOnlyElement(caches.keySet()) + ":" : "";
    Iterator<List<byte[]>> pages =
        new KeyScanner(connection, deployment + ":" + only + "*", KEYS_PER_STEP, start);
    // Stream.flatMap would read every page before an iterator got the first entry.
    return Streams.stream(
        Iterators.concat(Iterators.transform(pages, page -> entriesOf(page).iterator())));
  }

  private List<AuditedEntry> entriesOf(List<byte[]> keys) {
    rate.acquire(KEYS_PER_STEP / KEYS_SCANNED_PER_PERMIT);
    List<AuditedEntry> entries = new ArrayList<>();
    for (byte[] key : keys) {
      EntryName.ofRedisKey(deployment, key).ifPresent(name -> entries.addAll(entriesOf(name, key)));
    }
    return entries;
  }

  private List<AuditedEntry> entriesOf(EntryName name, byte[] key) {
    CacheSettings cache = caches.get(name.fingerprint());
    Mark.Coverage coverage = cache == null ? null : mark.of(name.fingerprint()).coverage();
    if (cache == null || coverage == null) {
      return List.of();
    }
    if (!cache.hasVariants() && !coverage.shape().isCollated()) {
      return List.of(AuditedEntry.of(cache, name, ""));
    }
    return connection
        .call(redis -> redis.hkeys(key))
        // WRONGTYPE: a reader that did not know the collation yet left a plain entry, which no
        // reader will use.
        .exceptionallyCompose(
            failure ->
                RedisErrors.isError(failure, "WRONGTYPE")
                    ? completedFuture(List.of())
                    : failedFuture(failure))
        .join()
        .stream()
        .map(field -> AuditedEntry.of(cache, name, new String(field, UTF_8)))
        .toList();
  }
}
