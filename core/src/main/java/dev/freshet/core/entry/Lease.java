package dev.freshet.core.entry;

import dev.freshet.core.redis.Link;
import dev.freshet.core.redis.Script;
import dev.freshet.core.redis.Tokens;
import io.lettuce.core.ScriptOutputType;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * The right to fill one key, held in that key so that an invalidation revokes it. It is the only
 * way into an entry (rule 1). A lease lapses unless it is renewed, so a dead holder blocks nobody
 * for long.
 */
public final class Lease {
  /** How long a lease lasts after it was taken or last renewed. */
  public static final Duration TERM = Duration.ofSeconds(3);

  private static final Script TAKE = Script.load(Lease.class, "take-lease.lua");
  private static final Script RENEW = Script.load(Lease.class, "renew-lease.lua");
  private static final Script FILL = Script.load(Lease.class, "fill.lua");
  private static final Script RELEASE = Script.load(Lease.class, "release-lease.lua");

  private final Link link;
  private final byte[] key;
  private final String token = Tokens.next();

  /** Prepares a lease that is not yet held. */
  public Lease(Link link, byte[] key) {
    this.link = link;
    this.key = key.clone();
  }

  /** Takes the lease, unless another holds it or the key has been filled since it was seen. */
  public CompletableFuture<Boolean> take(Stored seen) {
    return TAKE.runMerged(link, key, token, TERM.toMillis(), seen.identity());
  }

  /** Extends the lease by a term; false if it is gone. */
  public CompletableFuture<Boolean> renew() {
    return RENEW.run(link, ScriptOutputType.BOOLEAN, key, token, TERM.toMillis());
  }

  /** Stores an entry and ends the lease; false, with nothing stored, if the lease is gone. */
  public CompletableFuture<Boolean> fill(Entry entry, Duration ttl) {
    return FILL.runMerged(link, key, token, entry.stored(), ttl.toMillis());
  }

  /** Like {@link #fill}, for an entry that never expires. */
  public CompletableFuture<Boolean> fillForGood(Entry entry) {
    return FILL.runMerged(link, key, token, entry.stored(), "");
  }

  /** Returns where those who wait on this lease look, should its fill be refused. */
  public HandOff handOff() {
    return new HandOff(key, token);
  }

  /** Ends the lease and leaves any earlier entry; false if the lease is gone. */
  public CompletableFuture<Boolean> release() {
    return RELEASE.run(link, ScriptOutputType.BOOLEAN, key, token);
  }
}
