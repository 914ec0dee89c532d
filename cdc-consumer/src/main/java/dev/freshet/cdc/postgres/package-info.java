/** Capture from PostgreSQL 14 and later, and the checks that make it safe. */
@NullMarked
package dev.freshet.cdc.postgres;

import org.jspecify.annotations.NullMarked;
