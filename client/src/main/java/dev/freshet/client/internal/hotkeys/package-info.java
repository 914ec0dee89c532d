/** Counts reads by key, reports the counts, and picks which copy of a hot key to read. */
@NullMarked
package dev.freshet.client.internal.hotkeys;

import org.jspecify.annotations.NullMarked;
