/** Runs writers and readers while servers and processes fail, and judges what they recorded. */
@NullMarked
package dev.freshet.faults;

import org.jspecify.annotations.NullMarked;
