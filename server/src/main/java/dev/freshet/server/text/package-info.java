/** JSON output and failure messages, shared by the commands and the HTTP routes. */
@NullMarked
package dev.freshet.server.text;

import org.jspecify.annotations.NullMarked;
