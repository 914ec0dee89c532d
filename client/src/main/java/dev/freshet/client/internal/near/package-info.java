/** The near cache, which keeps values in this process (rules 5 and 6). */
@NullMarked
package dev.freshet.client.internal.near;

import org.jspecify.annotations.NullMarked;
