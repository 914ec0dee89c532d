/**
 * Turns the database's log into invalidations, flushes and beats. This package holds the part that
 * is the same for every database; start at {@link dev.freshet.cdc.CdcConsumer}.
 */
@NullMarked
package dev.freshet.cdc;

import org.jspecify.annotations.NullMarked;
