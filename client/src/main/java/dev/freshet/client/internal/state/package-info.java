/** The long-lived objects of one client and of each of its caches. */
@NullMarked
package dev.freshet.client.internal.state;

import org.jspecify.annotations.NullMarked;
