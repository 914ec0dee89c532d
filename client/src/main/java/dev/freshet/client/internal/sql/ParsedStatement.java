package dev.freshet.client.internal.sql;

import java.util.List;

/**
 * A text that has been parsed. It is immutable, and shared between threads.
 *
 * @param queries one for each statement in the text
 * @param locksRows whether it has a clause such as {@code FOR UPDATE}
 * @param routines each different use once
 * @param possibleTimes on PostgreSQL, the string literals and placeholders, except for patterns of
 *     {@code LIKE}. The server may read any of them as a time.
 */
public record ParsedStatement(
    List<SqlQuery> queries,
    int placeholders,
    boolean locksRows,
    List<RoutineUse> routines,
    List<SqlExpression> possibleTimes) {}
