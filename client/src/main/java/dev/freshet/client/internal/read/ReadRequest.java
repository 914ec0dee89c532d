package dev.freshet.client.internal.read;

import dev.freshet.client.internal.freshness.FreshnessRequirement;
import dev.freshet.client.internal.load.EntryLoader;

/**
 * What one read brings besides its keys.
 *
 * @param requirement how fresh its values must be
 * @param loader how it loads what it misses
 */
public record ReadRequest<K>(FreshnessRequirement requirement, EntryLoader<K> loader) {
  ReadRequest<K> with(FreshnessRequirement stricter) {
    return new ReadRequest<>(stricter, loader);
  }
}
