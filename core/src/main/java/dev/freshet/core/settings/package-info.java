/** The settings file, and the sections of it that the client and the server share. */
@NullMarked
package dev.freshet.core.settings;

import org.jspecify.annotations.NullMarked;
