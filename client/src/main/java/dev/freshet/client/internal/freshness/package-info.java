/** Decides how fresh an entry is and whether a read may be served it (rules 4 and 7). */
@NullMarked
package dev.freshet.client.internal.freshness;

import org.jspecify.annotations.NullMarked;
