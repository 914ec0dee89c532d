package dev.freshet.core.entry;

import dev.freshet.core.redis.Link;
import dev.freshet.core.redis.Script;
import io.lettuce.core.ScriptOutputType;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** The lease of one field in the hash of a key's variants. */
record VariantLease(Link link, Place place, String token) implements Lease {
  /** No sweep looks into hashes, so one that a flush has left behind must expire. */
  private static final Duration LIFE_WITHOUT_TTL = Duration.ofDays(1);

  private static final Script TAKE = Script.load(Lease.class, "take-variant.lua");
  private static final Script HOLD = Script.load(Lease.class, "hold-variant.lua");
  private static final Script FILL = Script.load(Lease.class, "fill-variant.lua");

  @Override
  public CompletableFuture<Boolean> take(Stored seen) {
    return run(TAKE, TERM.toMillis(), seen.identity(), place.mostVariants());
  }

  @Override
  public CompletableFuture<Boolean> renew() {
    return run(HOLD, TERM.toMillis());
  }

  @Override
  public CompletableFuture<Boolean> fill(Entry entry, Duration ttl) {
    return run(FILL, entry.stored(), ttl.toMillis());
  }

  @Override
  public CompletableFuture<Boolean> fillForGood(Entry entry) {
    return fill(entry, LIFE_WITHOUT_TTL);
  }

  @Override
  public CompletableFuture<Boolean> release() {
    return run(HOLD, 0);
  }

  @Override
  public HandOff handOff() {
    return new HandOff(place.key(), token);
  }

  private CompletableFuture<Boolean> run(Script script, Object... rest) {
    Object[] arguments = Stream.concat(Stream.of(place.field(), token), Stream.of(rest)).toArray();
    return script.run(link, ScriptOutputType.BOOLEAN, place.key(), arguments);
  }
}
