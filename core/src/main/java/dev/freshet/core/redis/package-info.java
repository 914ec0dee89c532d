/** Connections to the primaries of one Redis server or of a cluster. */
@NullMarked
package dev.freshet.core.redis;

import org.jspecify.annotations.NullMarked;
