/** The entry point of the {@code freshet} command. */
@NullMarked
package dev.freshet.server;

import org.jspecify.annotations.NullMarked;
