/** The codecs that {@code Codec}'s factory methods return. */
@NullMarked
package dev.freshet.client.internal.codec;

import org.jspecify.annotations.NullMarked;
