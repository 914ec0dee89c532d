/** What one Redis key holds: an entry, a lease, or both. */
@NullMarked
package dev.freshet.core.entry;

import org.jspecify.annotations.NullMarked;
