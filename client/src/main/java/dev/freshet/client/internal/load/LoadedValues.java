package dev.freshet.client.internal.load;

import dev.freshet.core.sql.ConnectionOrigin;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What one load has read.
 *
 * @param values one for each key, in order; null for "no such row"
 * @param origins each place that the values may have been read from; empty if the loader's
 *     connection cannot be seen, so that the loader is trusted
 * @param evidence what observing the load has shown
 */
public record LoadedValues(
    List<byte @Nullable []> values, Set<ConnectionOrigin> origins, LoadEvidence evidence) {
  public LoadedValues(List<byte @Nullable []> values, Set<ConnectionOrigin> origins) {
    this(values, origins, LoadEvidence.NONE);
  }
}
