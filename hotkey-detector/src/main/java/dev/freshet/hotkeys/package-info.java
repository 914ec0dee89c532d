/** Turns clients' read counts into the list of hot keys and a ranking of the most-read keys. */
@NullMarked
package dev.freshet.hotkeys;

import org.jspecify.annotations.NullMarked;
