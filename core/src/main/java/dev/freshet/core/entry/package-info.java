/** Entries and leases as they are stored in Redis, and the scripts that write them. */
@NullMarked
package dev.freshet.core.entry;

import org.jspecify.annotations.NullMarked;
