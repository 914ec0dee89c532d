package dev.freshet.core.entry;

import dev.freshet.core.redis.LuaScript;
import dev.freshet.core.redis.ShardConnection;
import io.lettuce.core.ScriptOutputType;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** The lease of one field in the hash of a key's variants. */
record VariantLease(ShardConnection link, EntryLocation place, String token) implements Lease {
  /**
   * The TTL of variants under {@code ttl: none}. {@link OrphanEntrySweeper} skips hashes, so a hash
   * that a flush has left behind must expire by itself.
   */
  private static final Duration LIFE_WITHOUT_TTL = Duration.ofDays(1);

  private static final LuaScript TAKE = LuaScript.load(Lease.class, "take-variant.lua");
  private static final LuaScript HOLD = LuaScript.load(Lease.class, "hold-variant.lua");
  private static final LuaScript FILL = LuaScript.load(Lease.class, "fill-variant.lua");

  @Override
  public CompletableFuture<Boolean> take(StoredValue seen) {
    return run(TAKE, TERM.toMillis(), seen.identity(), place.mostVariants());
  }

  @Override
  public CompletableFuture<Boolean> renew() {
    return run(HOLD, TERM.toMillis());
  }

  @Override
  public CompletableFuture<Boolean> fill(CacheEntry entry, Duration ttl) {
    return run(FILL, entry.stored(), ttl.toMillis());
  }

  @Override
  public CompletableFuture<Boolean> fillForGood(CacheEntry entry) {
    return fill(entry, LIFE_WITHOUT_TTL);
  }

  @Override
  public CompletableFuture<Boolean> release() {
    return run(HOLD, 0);
  }

  @Override
  public LoadHandOff handOff() {
    return new LoadHandOff(place.key(), token);
  }

  private CompletableFuture<Boolean> run(LuaScript script, Object... rest) {
    Object[] arguments = Stream.concat(Stream.of(place.field(), token), Stream.of(rest)).toArray();
    return script.run(link, ScriptOutputType.BOOLEAN, place.key(), arguments);
  }
}
