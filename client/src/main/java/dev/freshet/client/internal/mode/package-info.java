/** Follows the mode that an operator has set for each cache. */
@NullMarked
package dev.freshet.client.internal.mode;

import org.jspecify.annotations.NullMarked;
