/**
 * Applies the invalidations topic to every Redis shard, and records the progress in each shard's
 * mark.
 */
@NullMarked
package dev.freshet.invalidator;

import org.jspecify.annotations.NullMarked;
