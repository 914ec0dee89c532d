/** Turns the database's log into invalidations, flushes and beats, whichever database it is. */
@NullMarked
package dev.freshet.cdc;

import org.jspecify.annotations.NullMarked;
