/** Counts reads and loads, for metrics and for the dashboard. */
@NullMarked
package dev.freshet.client.internal.stats;

import org.jspecify.annotations.NullMarked;
