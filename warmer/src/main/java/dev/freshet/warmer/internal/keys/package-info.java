/** The sources of the keys that a warming run loads. */
@NullMarked
package dev.freshet.warmer.internal.keys;

import org.jspecify.annotations.NullMarked;
