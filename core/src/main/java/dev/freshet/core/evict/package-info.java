/** What is kept in Redis for {@code evict} rules. */
@NullMarked
package dev.freshet.core.evict;

import org.jspecify.annotations.NullMarked;
