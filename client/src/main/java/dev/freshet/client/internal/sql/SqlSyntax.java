package dev.freshet.client.internal.sql;

import dev.freshet.core.sql.SqlDialect;
import java.util.Set;

/**
 * The settings of a session that decide how its SQL is read.
 *
 * @param backslashEscapes whether a backslash escapes the next character in a plain string
 * @param mySqlModes the words of {@code sql_mode}; empty on PostgreSQL
 * @param foldsTableNames whether MySQL ignores the case of table and database names
 */
public record SqlSyntax(
    SqlDialect dialect,
    boolean backslashEscapes,
    Set<String> mySqlModes,
    boolean foldsTableNames) {}
