/** Protects reads from a Redis server that is failing. */
@NullMarked
package dev.freshet.client.internal.redis;

import org.jspecify.annotations.NullMarked;
