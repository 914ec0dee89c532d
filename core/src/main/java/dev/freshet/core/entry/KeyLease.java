package dev.freshet.core.entry;

import dev.freshet.core.redis.Link;
import dev.freshet.core.redis.Script;
import io.lettuce.core.ScriptOutputType;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** The lease of an entry that has a key to itself. */
record KeyLease(Link link, Place place, String token) implements Lease {
  private static final Script TAKE = Script.load(Lease.class, "take-lease.lua");
  private static final Script RENEW = Script.load(Lease.class, "renew-lease.lua");
  private static final Script FILL = Script.load(Lease.class, "fill.lua");
  private static final Script RELEASE = Script.load(Lease.class, "release-lease.lua");

  @Override
  public CompletableFuture<Boolean> take(Stored seen) {
    return TAKE.runMerged(link, place.key(), token, TERM.toMillis(), seen.identity());
  }

  @Override
  public CompletableFuture<Boolean> renew() {
    return RENEW.run(link, ScriptOutputType.BOOLEAN, place.key(), token, TERM.toMillis());
  }

  @Override
  public CompletableFuture<Boolean> fill(Entry entry, Duration ttl) {
    return FILL.runMerged(link, place.key(), token, entry.stored(), ttl.toMillis());
  }

  @Override
  public CompletableFuture<Boolean> fillForGood(Entry entry) {
    return FILL.runMerged(link, place.key(), token, entry.stored(), "");
  }

  @Override
  public CompletableFuture<Boolean> release() {
    return RELEASE.run(link, ScriptOutputType.BOOLEAN, place.key(), token);
  }

  @Override
  public HandOff handOff() {
    return new HandOff(place.key(), token);
  }
}
