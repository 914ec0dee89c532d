/** Loads ahead of readers. An application begins with {@link dev.freshet.warmer.Warmer}. */
@NullMarked
package dev.freshet.warmer;

import org.jspecify.annotations.NullMarked;
