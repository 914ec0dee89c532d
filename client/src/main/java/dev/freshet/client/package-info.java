/**
 * The read client. Begin with {@link dev.freshet.client.Freshet}.
 *
 * <p>Every type here may be shared between threads.
 */
@NullMarked
package dev.freshet.client;

import org.jspecify.annotations.NullMarked;
