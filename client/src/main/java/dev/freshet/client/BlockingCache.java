package dev.freshet.client;

import static java.util.Objects.requireNonNull;

import dev.freshet.core.Failures;
import dev.freshet.core.entry.Entry;
import java.io.IOException;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/** Waits for the {@link ReadPath}, and decodes its answers on the reader's own thread. */
final class BlockingCache<K, V> implements FreshCache<K, V> {
  private final String name;
  private final ReadPath<K> path;
  private final Rules rules;
  private final Codec<V> codec;
  private final Runnable requireOpen;

  BlockingCache(String name, ReadPath<K> path, Rules rules, Codec<V> codec, Runnable requireOpen) {
    this.name = name;
    this.path = path;
    this.rules = rules;
    this.codec = requireNonNull(codec);
    this.requireOpen = requireOpen;
  }

  @Override
  public Optional<V> get(K key) {
    return read(key).value();
  }

  @Override
  public Optional<V> getFresh(K key, Instant committedAt) {
    return read(key, rules.after(committedAt)).value();
  }

  @Override
  public Read<V> read(K key) {
    return read(key, rules.withinBound());
  }

  @Override
  public void invalidate(K key) {
    requireOpen.run();
    waitFor(path.invalidate(requireNonNull(key, "key")));
  }

  private Read<V> read(K key, Need need) {
    requireOpen.run();
    if (Loads.isLoaderThread()) {
      throw new IllegalStateException(
          "A loader read cache '"
              + name
              + "'. Loaders must read the database, or a stale value could be stored as fresh.");
    }
    Answer answer = waitFor(path.read(requireNonNull(key, "key"), need));
    try {
      Entry entry = answer.entry();
      Optional<V> value =
          entry.isAbsent() ? Optional.empty() : Optional.ofNullable(codec.decode(entry.value()));
      return new Read<>(value, Instant.ofEpochMilli(answer.asOf()), answer.source());
    } catch (IOException | RuntimeException e) {
      if (answer.source() == Source.LOADER) {
        throw new LoadFailedException(name, "the codec cannot decode what was loaded", e);
      }
      return read(key, rules.ownLoad());
    }
  }

  private <T> T waitFor(CompletableFuture<T> result) {
    try {
      return result.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new LoadFailedException(name, "interrupted while waiting", e);
    } catch (ExecutionException e) {
      Throwable failure = Failures.unwrap(e);
      if (failure instanceof RuntimeException unchecked) {
        throw unchecked;
      }
      throw new LoadFailedException(name, "the read failed", failure);
    }
  }
}
