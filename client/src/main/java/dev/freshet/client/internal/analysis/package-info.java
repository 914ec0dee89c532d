/** Works out which rows a statement reads, and so which tags its result depends on. */
@NullMarked
package dev.freshet.client.internal.analysis;

import org.jspecify.annotations.NullMarked;
