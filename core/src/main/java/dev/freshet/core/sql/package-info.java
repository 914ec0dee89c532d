/** What every module that talks JDBC needs to know about a kind of database. */
@NullMarked
package dev.freshet.core.sql;

import org.jspecify.annotations.NullMarked;
