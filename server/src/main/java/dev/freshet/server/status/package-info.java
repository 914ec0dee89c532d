/** Monitors a deployment from outside: whether its caches are fresh, and which stage is stalled. */
@NullMarked
package dev.freshet.server.status;

import org.jspecify.annotations.NullMarked;
