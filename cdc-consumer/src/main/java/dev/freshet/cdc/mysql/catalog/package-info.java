/** Reads table, view and routine definitions from MySQL and MariaDB, and analyzes queries there. */
@NullMarked
package dev.freshet.cdc.mysql.catalog;

import org.jspecify.annotations.NullMarked;
