/**
 * Asks the calling thread's transaction, connections and ORM sessions whether a hit or a fill is
 * safe.
 */
@NullMarked
package dev.freshet.spring.internal.jdbc;

import org.jspecify.annotations.NullMarked;
