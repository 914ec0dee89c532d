/** Follows each call of an annotated method, from its cache miss to the storing of its result. */
@NullMarked
package dev.freshet.spring.internal.call;

import org.jspecify.annotations.NullMarked;
