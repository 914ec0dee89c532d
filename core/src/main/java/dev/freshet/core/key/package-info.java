/** The one encoder that turns column values into Redis keys, for readers and for changes alike. */
@NullMarked
package dev.freshet.core.key;

import org.jspecify.annotations.NullMarked;
