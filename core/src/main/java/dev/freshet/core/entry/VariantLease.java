package dev.freshet.core.entry;

import dev.freshet.core.redis.LuaScript;
import dev.freshet.core.redis.ShardConnection;
import io.lettuce.core.ScriptOutputType;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** The lease of one field in the hash of a key's variants. */
record VariantLease(ShardConnection connection, EntryLocation location, String token)
    implements Lease {
  /**
   * The TTL of variants under {@code ttl: none}. {@link OrphanEntrySweeper} skips hashes, so a hash
   * that a flush has left behind must expire by itself.
   */
  private static final Duration FALLBACK_TTL = Duration.ofDays(1);

  private static final LuaScript TAKE = LuaScript.load(Lease.class, "take-variant.lua");
  private static final LuaScript HOLD = LuaScript.load(Lease.class, "hold-variant.lua");
  private static final LuaScript FILL = LuaScript.load(Lease.class, "fill-variant.lua");

  @Override
  public CompletableFuture<Boolean> take(StoredEntryAndLease seen) {
    return run(TAKE, TERM.toMillis(), seen.headerBytes(), location.maxVariants());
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
  public CompletableFuture<Boolean> fillWithoutTtl(CacheEntry entry) {
    return fill(entry, FALLBACK_TTL);
  }

  @Override
  public CompletableFuture<Boolean> release() {
    return run(HOLD, 0);
  }

  @Override
  public RefusedFillHandOff handOff() {
    return new RefusedFillHandOff(location.key(), token);
  }

  private CompletableFuture<Boolean> run(LuaScript script, Object... rest) {
    Object[] arguments =
        Stream.concat(Stream.of(location.field(), token), Stream.of(rest)).toArray();
    return script.run(connection, ScriptOutputType.BOOLEAN, location.key(), arguments);
  }
}
