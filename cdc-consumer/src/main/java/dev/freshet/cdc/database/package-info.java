/**
 * What the cdc-consumer needs of a database. Each database implements it in a package of its own.
 */
@NullMarked
package dev.freshet.cdc.database;

import org.jspecify.annotations.NullMarked;
