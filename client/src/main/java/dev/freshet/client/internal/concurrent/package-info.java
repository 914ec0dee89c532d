/** The client's threads, and the cap on concurrent loads. */
@NullMarked
package dev.freshet.client.internal.concurrent;

import org.jspecify.annotations.NullMarked;
