/** The subcommands of {@code freshet}, and their output. */
@NullMarked
package dev.freshet.server.command;

import org.jspecify.annotations.NullMarked;
