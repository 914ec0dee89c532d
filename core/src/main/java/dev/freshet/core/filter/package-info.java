/** The Bloom filter that says which keys of a table do not exist. */
@NullMarked
package dev.freshet.core.filter;

import org.jspecify.annotations.NullMarked;
