package dev.freshet.core.entry;

import dev.freshet.core.redis.LuaScript;
import dev.freshet.core.redis.ShardConnection;
import io.lettuce.core.ScriptOutputType;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** The {@link Lease} of an entry that has its own Redis key, and so is not a variant. */
record KeyLease(ShardConnection connection, EntryLocation location, String token) implements Lease {
  private static final LuaScript TAKE = LuaScript.load(Lease.class, "take-lease.lua");
  private static final LuaScript RENEW = LuaScript.load(Lease.class, "renew-lease.lua");
  private static final LuaScript FILL = LuaScript.load(Lease.class, "fill.lua");
  private static final LuaScript RELEASE = LuaScript.load(Lease.class, "release-lease.lua");

  @Override
  public CompletableFuture<Boolean> take(StoredEntryAndLease seen) {
    return TAKE.runMerged(connection, location.key(), token, TERM.toMillis(), seen.headerBytes());
  }

  @Override
  public CompletableFuture<Boolean> renew() {
    return RENEW.run(connection, ScriptOutputType.BOOLEAN, location.key(), token, TERM.toMillis());
  }

  @Override
  public CompletableFuture<Boolean> fill(CacheEntry entry, Duration ttl) {
    return FILL.runMerged(connection, location.key(), token, entry.stored(), ttl.toMillis());
  }

  @Override
  public CompletableFuture<Boolean> fillWithoutTtl(CacheEntry entry) {
    return FILL.runMerged(connection, location.key(), token, entry.stored(), "");
  }

  @Override
  public CompletableFuture<Boolean> release() {
    return RELEASE.run(connection, ScriptOutputType.BOOLEAN, location.key(), token);
  }

  @Override
  public RefusedFillHandOff handOff() {
    return new RefusedFillHandOff(location.key(), token);
  }
}
