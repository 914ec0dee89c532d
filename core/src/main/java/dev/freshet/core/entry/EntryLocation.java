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
 * Where one entry is stored in Redis: under its own key or, if the entry is one of a key's
 * variants, in a field of that key's hash. In both cases, deleting the key removes the entry and
 * revokes its lease.
 */
public final class EntryLocation {
  private final byte[] key;
  private final @Nullable String variant;
  private final int maxVariants;

  private EntryLocation(byte[] key, @Nullable String variant, int maxVariants) {
    this.key = key;
    this.variant = variant;
    this.maxVariants = maxVariants;
  }

  /** Returns the location of a key's only entry. The array must not be changed afterwards. */
  public static EntryLocation of(byte[] key) {
    return new EntryLocation(key, null, 1);
  }

  /** Returns the location of one variant, in a hash that holds at most {@code variantLimit}. */
  public static EntryLocation ofVariant(byte[] key, List<String> parts, int variantLimit) {
    return new EntryLocation(key, EntryName.join(parts), variantLimit);
  }

  /** Returns the Redis key, which must not be changed. */
  public byte[] key() {
    return key;
  }

  /** Whether other entries may share its key. */
  public boolean isVariant() {
    return variant != null;
  }

  /** Returns the location of the same variant, if any, under another Redis key. */
  public EntryLocation withKey(byte[] otherKey) {
    return new EntryLocation(otherKey, variant, maxVariants);
  }

  /** Returns the prefix of the Redis keys of this entry's chunks; see {@link ChunkStore}. */
  public byte[] chunkKeyPrefix() {
    return variant == null ? key : AuxiliaryKeys.of(key, "of" + variant);
  }

  /**
   * Reads the bytes at this location; null if there are none.
   *
   * <p>Readers may disagree on whether a key has variants, for example while an application that
   * gains a key prefix is rolled out. So a key of the wrong Redis type reads as null, and taking
   * the lease replaces that key.
   */
  public CompletableFuture<byte @Nullable []> read(ShardConnection connection) {
    CompletableFuture<byte @Nullable []> reply =
        variant == null ? connection.get(key) : connection.call(redis -> redis.hget(key, field()));
    return reply.exceptionallyCompose(
        failure ->
            RedisErrors.isError(failure, "WRONGTYPE")
                ? CompletableFuture.<byte @Nullable []>completedFuture(null)
                : reply);
  }

  byte[] field() {
    return requireNonNull(variant).getBytes(UTF_8);
  }

  int maxVariants() {
    return maxVariants;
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
