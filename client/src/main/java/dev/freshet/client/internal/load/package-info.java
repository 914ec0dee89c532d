/** Runs a load, turns its result into an entry, and stores the entry under its lease (rule 1). */
@NullMarked
package dev.freshet.client.internal.load;

import org.jspecify.annotations.NullMarked;
