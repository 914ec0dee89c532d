/** Read counts in; the hot list and a ranking of the most-read keys out. */
@NullMarked
package dev.freshet.hotkeys;

import org.jspecify.annotations.NullMarked;
