/** Compares entries with the database, and inspects Redis. Not public API. */
@NullMarked
package dev.freshet.auditor;

import org.jspecify.annotations.NullMarked;
