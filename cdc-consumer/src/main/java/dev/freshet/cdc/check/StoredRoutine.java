package dev.freshet.cdc.check;

import java.util.List;

/**
 * The source of a stored function.
 *
 * @param schemas the schemas in which the function's unqualified names are looked up, in order,
 *     each quoted for SQL; empty if names resolve as they do in the calling query
 */
public record StoredRoutine(String body, List<String> schemas) {}
