package dev.freshet.cdc.check;

import java.util.List;

/**
 * The source of a stored function.
 *
 * @param schemas where its unqualified names are looked up, in order, each quoted for SQL; empty if
 *     they mean what they do in the query
 */
public record StoredRoutine(String body, List<String> schemas) {}
