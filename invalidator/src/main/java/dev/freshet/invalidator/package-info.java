/** Applies the invalidations topic to every shard, and records on each how far it has come. */
@NullMarked
package dev.freshet.invalidator;

import org.jspecify.annotations.NullMarked;
