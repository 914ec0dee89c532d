/** The read path: the lookup in Redis, and what happens after a miss. */
@NullMarked
package dev.freshet.client.internal.read;

import org.jspecify.annotations.NullMarked;
