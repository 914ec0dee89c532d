/** The {@code freshet} command, and the wiring of the roles. */
@NullMarked
package dev.freshet.server;

import org.jspecify.annotations.NullMarked;
