/** Builds the roles from the settings file, checks the set-up, and runs the roles. */
@NullMarked
package dev.freshet.server.wiring;

import org.jspecify.annotations.NullMarked;
