/** What the client and the server must agree on. Nothing here is public API. */
@NullMarked
package dev.freshet.core;

import org.jspecify.annotations.NullMarked;
