/** Converts between an application's keys and Redis keys. */
@NullMarked
package dev.freshet.client.internal.key;

import org.jspecify.annotations.NullMarked;
