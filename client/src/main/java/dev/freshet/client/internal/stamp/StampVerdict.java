package dev.freshet.client.internal.stamp;

import dev.freshet.client.internal.freshness.FreshnessPolicy;
import dev.freshet.client.internal.freshness.HeldStamps;
import org.jspecify.annotations.Nullable;

/**
 * What a check has shown of a list of stamps. It holds for any entry that has this list.
 *
 * @param asOf the time up to which all stamps held their tokens, or {@link FreshnessPolicy#FLUSHED}
 * @param held null unless all stamps are tracked
 */
record StampVerdict(long asOf, @Nullable HeldStamps held) {}
