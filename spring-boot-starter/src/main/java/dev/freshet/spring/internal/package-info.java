/** What all parts of the starter share. Neither this package nor those below it are public API. */
@NullMarked
package dev.freshet.spring.internal;

import org.jspecify.annotations.NullMarked;
