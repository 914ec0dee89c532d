/** Java serialization of cached values, limited to classes that are safe to read. */
@NullMarked
package dev.freshet.spring.internal.codec;

import org.jspecify.annotations.NullMarked;
