package dev.freshet.cdc;

import dev.freshet.cdc.database.Sql;
import dev.freshet.cdc.database.WriteGuard;
import dev.freshet.core.settings.Deployment;
import dev.freshet.topics.Role;
import java.sql.SQLException;

/**
 * Runs a {@link WriteGuard} beside every cdc-consumer. It is a role of its own so that it works
 * while the cdc-consumer stands by, is behind, or waits for Kafka, for a slot or at the gate.
 */
public final class WriteGuardRole extends Role {
  private final Sql.Work<WriteGuard> opener;

  /** Connects to nothing until it is started. */
  public WriteGuardRole(Sql.Work<WriteGuard> opener) {
    this.opener = opener;
  }

  @Override
  protected String serviceName() {
    return "write-guard";
  }

  @Override
  protected void runOnce() throws SQLException {
    try (WriteGuard guard = opener.run()) {
      while (isRunning()) {
        guard.protectWrites();
        working();
        rest(Deployment.BEAT);
      }
    }
  }
}
