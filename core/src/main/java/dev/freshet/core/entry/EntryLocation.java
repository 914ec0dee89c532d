package dev.freshet.core.entry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.RedisErrors;
import dev.freshet.core.redis.ShardConnection;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Where in Redis one entry lies: under a key of its own or, if it is one of a key's variants, in a
 * field of that key's hash. Either way, deleting the key ends the entry and revokes its lease.
 */
public final class EntryLocation {
  private final byte[] key;
  private final @Nullable String variant;
  private final int mostVariants;

  private EntryLocation(byte[] key, @Nullable String variant, int mostVariants) {
    this.key = key;
    this.variant = variant;
    this.mostVariants = mostVariants;
  }

  /** Returns the place of a key's only entry. The array must not be changed afterwards. */
  public static EntryLocation of(byte[] key) {
    return new EntryLocation(key, null, 1);
  }

  /** Returns the place of one variant, among at most so many. */
  public static EntryLocation ofVariant(byte[] key, List<String> parts, int mostVariants) {
    return new EntryLocation(key, EntryName.join(parts), mostVariants);
  }

  /** Returns the Redis key, which must not be changed. */
  public byte[] key() {
    return key;
  }

  /** Whether other entries may share its key. */
  public boolean isVariant() {
    return variant != null;
  }

  /** Returns the same place within another key. */
  public EntryLocation under(byte[] otherKey) {
    return new EntryLocation(otherKey, variant, mostVariants);
  }

  /** Returns what the names of its {@link ChunkStore} begin with. */
  public byte[] stem() {
    return variant == null ? key : AuxiliaryKeys.of(key, "of" + variant);
  }

  /**
   * Reads what lies here. Readers may disagree on whether a key has variants, for example while an
   * application that gains a key prefix is rolled out. A key of the other kind holds nothing for
   * this place, and taking the lease replaces it.
   */
  public CompletableFuture<byte @Nullable []> read(ShardConnection link) {
    CompletableFuture<byte @Nullable []> reply =
        variant == null ? link.get(key) : link.call(redis -> redis.hget(key, field()));
    return reply.exceptionallyCompose(
        failure ->
            RedisErrors.isError(failure, "WRONGTYPE")
                ? CompletableFuture.<byte @Nullable []>completedFuture(null)
                : reply);
  }

  byte[] field() {
    return requireNonNull(variant).getBytes(UTF_8);
  }

  int mostVariants() {
    return mostVariants;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof EntryLocation that
        && Arrays.equals(key, that.key)
        && Objects.equals(variant, that.variant);
  }

  @Override
  public int hashCode() {
    return 31 * Arrays.hashCode(key) + Objects.hashCode(variant);
  }
}
