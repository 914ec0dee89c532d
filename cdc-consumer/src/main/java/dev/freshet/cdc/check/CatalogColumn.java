package dev.freshet.cdc.check;

import dev.freshet.core.key.KeyType;
import java.util.Optional;

/**
 * A column of a table, or of a query's result. A {@code subject} parameter is the text by which a
 * problem's message refers to the column.
 */
public interface CatalogColumn {
  /** Returns the name as the catalog spells it. */
  String name();

  /** Returns a problem if the log does not show the column's values. */
  Optional<SetupProblem> loggingProblem(String subject);

  /** Returns a problem if the column's values cannot be parameters of a {@code via} query. */
  Optional<SetupProblem> parameterProblem(String subject);

  /** Returns a problem if the column cannot be part of a key. */
  Optional<SetupProblem> keyProblem(String subject, boolean folded);

  /**
   * Returns a problem if the column can be part of a key, but Freshet cannot list every spelling of
   * a key that matches a given value. Any change must then flush the cache.
   */
  Optional<SetupProblem> spellingProblem(String subject);

  /**
   * Returns the column's key type, which is present whenever {@link #keyProblem} finds no problem.
   */
  Optional<KeyType> keyType(boolean folded);
}
