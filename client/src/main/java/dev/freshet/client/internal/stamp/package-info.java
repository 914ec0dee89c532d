/** Takes the stamps of a load, and checks those of an entry (rules 10 and 11). */
@NullMarked
package dev.freshet.client.internal.stamp;

import org.jspecify.annotations.NullMarked;
