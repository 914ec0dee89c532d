/** How the commands and the HTTP routes put things into words. */
@NullMarked
package dev.freshet.server.text;

import org.jspecify.annotations.NullMarked;
