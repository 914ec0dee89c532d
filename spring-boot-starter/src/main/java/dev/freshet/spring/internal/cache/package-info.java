/** Spring's {@code Cache} and {@code CacheManager}, on top of the Freshet client. */
@NullMarked
package dev.freshet.spring.internal.cache;

import org.jspecify.annotations.NullMarked;
