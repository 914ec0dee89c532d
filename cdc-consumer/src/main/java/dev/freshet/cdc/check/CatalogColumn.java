package dev.freshet.cdc.check;

import dev.freshet.core.key.KeyType;
import java.util.Optional;

/** A column of a table, or of a query's result. Each subject names it for a message. */
public interface CatalogColumn {
  /** Returns the name as the catalog spells it. */
  String name();

  /** Tells why the log does not show its values. */
  Optional<SetupProblem> toLogged(String subject);

  /** Tells why its values cannot be given to a {@code via} query. */
  Optional<SetupProblem> toParameter(String subject);

  /** Tells why it cannot be part of a key. */
  Optional<SetupProblem> toKey(String subject, boolean folded);

  /** Tells why, though it can be part of a key, a value does not name every key that finds it. */
  Optional<SetupProblem> toNaming(String subject);

  /** Is present unless {@link #toKey} objects. */
  Optional<KeyType> keyType(boolean folded);
}
