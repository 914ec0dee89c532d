/** Checks cache declarations against a database's catalog, in the same way for every database. */
@NullMarked
package dev.freshet.cdc.check;

import org.jspecify.annotations.NullMarked;
