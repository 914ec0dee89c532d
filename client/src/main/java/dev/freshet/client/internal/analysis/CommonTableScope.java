package dev.freshet.client.internal.analysis;

import dev.freshet.client.internal.sql.RefusedSqlException;
import dev.freshet.client.internal.sql.SqlQuery.WithQuery;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * The common table expressions that a part of a query can name.
 *
 * @param position the one whose definition is being read, or their number in the main query
 * @param used the ones that have been named outside their own definitions
 */
record CommonTableScope(
    WithQuery with, int position, BitSet used, @Nullable CommonTableScope outer) {

  /** Whether a name stands for a common table expression, and not for a relation. */
  boolean defines(String name, boolean postgres) {
    boolean withinDefinition = false;
    for (CommonTableScope scope = this; scope != null; scope = scope.outer) {
      int end = scope.with.recursive() ? scope.with.tables().size() : scope.position;
      for (int i = 0; i < end; i++) {
        String defined = scope.with.tables().get(i).name();
        if (postgres ? defined.equals(name) : defined.equalsIgnoreCase(name)) {
          if (!postgres && (!defined.equals(name) || i > scope.position || withinDefinition)) {
            // MySQL and MariaDB differ here, and one of them may read a table of that name.
            throw new RefusedSqlException("a name that may be a table's or a WITH query's");
          }
          if (i != scope.position) {
            scope.used.set(i);
          }
          return true;
        }
      }
      withinDefinition |= scope.position < scope.with.tables().size();
    }
    return false;
  }

  /**
   * Whether the server reads this part. It checks no privileges for a definition that is unused.
   */
  boolean isUsed() {
    return (position == with.tables().size() || used.get(position))
        && (outer == null || outer.isUsed());
  }
}
