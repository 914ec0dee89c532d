/** Reads table, view and function definitions from PostgreSQL, and analyzes queries there. */
@NullMarked
package dev.freshet.cdc.postgres.catalog;

import org.jspecify.annotations.NullMarked;
