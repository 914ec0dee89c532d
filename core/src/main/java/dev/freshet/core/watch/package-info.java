/**
 * What the server and the clients share about watched tables: their catalog, the tags that name
 * their rows, and what loads were seen to read.
 */
@NullMarked
package dev.freshet.core.watch;

import org.jspecify.annotations.NullMarked;
