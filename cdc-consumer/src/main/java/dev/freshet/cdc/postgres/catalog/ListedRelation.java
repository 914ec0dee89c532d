package dev.freshet.cdc.postgres.catalog;

import dev.freshet.core.settings.TableName;
import java.util.List;

/**
 * A relation in a {@link CatalogInventory}.
 *
 * @param kind {@code pg_class.relkind}
 * @param ofExtension whether the relation belongs to an extension
 * @param state changes with all DDL on the relation, its schema, and the types of its columns
 * @param children the OIDs of its direct partitions and inheritance children
 * @param membership changes whenever the table or the publication is altered in what is published;
 *     empty if the publication does not list the table
 * @param filtered whether the publication has a row filter or a column list for the table
 */
public record ListedRelation(
    long oid,
    TableName name,
    char kind,
    boolean rowSecurity,
    boolean ofExtension,
    String state,
    List<Long> children,
    String membership,
    boolean filtered) {

  /** Whether the publication lists the table, with or without a filter. */
  public boolean isMember() {
    return !membership.isEmpty();
  }

  boolean isPublishedWhole() {
    return isMember() && !filtered;
  }

  /** Whether it has rows of its own or partitions, as a view or a sequence does not. */
  boolean isTableLike() {
    return "rpfm".indexOf(kind) >= 0;
  }
}
