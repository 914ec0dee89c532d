/** Compares caches' declarations with tables, in words that are the same for every database. */
@NullMarked
package dev.freshet.cdc.check;

import org.jspecify.annotations.NullMarked;
