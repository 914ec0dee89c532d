package dev.freshet.core.watch;

import dev.freshet.core.settings.TableName;
import java.util.List;

/**
 * A table, a view or another relation, as the {@link WatchCatalog} describes it.
 *
 * @param name with its schema, in lower case if the server ignores the case of names
 * @param state any text that changes with the relation's definition
 * @param definition a view's query, in which every name has its schema; otherwise empty
 * @param columns all columns of a watched table; otherwise empty
 */
public record WatchedRelation(
    TableName name,
    RelationKind kind,
    String state,
    String definition,
    List<WatchedColumn> columns) {

  /** The names are a stored format. */
  public enum RelationKind {
    /** A table for whose changes tags are invalidated. */
    WATCHED,
    /** A relation that {@code watch} leaves out, or whose changes cannot be captured at present. */
    UNWATCHED,
    /** A view whose definition is known. */
    VIEW,
    /** A table with row-level security, whose rows differ from one session to the next. */
    ROW_SECURITY
  }

  public static WatchedRelation unwatched(TableName name) {
    return new WatchedRelation(name, RelationKind.UNWATCHED, "", "", List.of());
  }
}
