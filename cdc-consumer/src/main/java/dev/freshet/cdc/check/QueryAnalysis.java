package dev.freshet.cdc.check;

import dev.freshet.core.settings.TableName;
import java.util.List;
import java.util.Optional;

/**
 * What a query would read, as the server reports it without running the query.
 *
 * @param labels the labels of the result's columns
 * @param tables the tables that the query reads, directly or through views
 * @param views the definition of each view that the query reads
 * @param plan the query plan; empty if the server does not give one
 */
public record QueryAnalysis(
    List<String> labels, List<TableName> tables, List<String> views, Optional<String> plan) {
  static final QueryAnalysis UNKNOWN =
      new QueryAnalysis(List.of(), List.of(), List.of(), Optional.empty());
}
