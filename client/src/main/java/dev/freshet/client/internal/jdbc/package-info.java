/** Loads table and query caches through JDBC, and writes their rows as JSON. */
@NullMarked
package dev.freshet.client.internal.jdbc;

import org.jspecify.annotations.NullMarked;
