package dev.freshet.benchmarks;

import dev.freshet.sandbox.Database;

/**
 * A running pipeline that follows the table {@code item} of a database of its own.
 *
 * @param keyPrefix the Redis key of a row, up to its id
 */
record Pipeline(String name, Database database, String keyPrefix) {}
