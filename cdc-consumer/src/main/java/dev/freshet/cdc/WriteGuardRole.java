package dev.freshet.cdc;

import dev.freshet.cdc.database.ApplicationWriteGuard;
import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.topics.PipelineRole;
import java.sql.SQLException;

/**
 * Runs a {@link ApplicationWriteGuard} beside every cdc-consumer. This is a separate role so that
 * the guard keeps working while the cdc-consumer stands by, lags, or waits for Kafka, for a slot or
 * at the gate.
 */
public final class WriteGuardRole extends PipelineRole {
  private final SqlConnection.SqlWork<ApplicationWriteGuard> opener;

  /** Connects to nothing until it is started. */
  public WriteGuardRole(SqlConnection.SqlWork<ApplicationWriteGuard> opener) {
    this.opener = opener;
  }

  @Override
  protected String serviceName() {
    return "write-guard";
  }

  @Override
  protected void runOnce() throws SQLException {
    try (ApplicationWriteGuard guard = opener.run()) {
      while (isRunning()) {
        guard.protectWrites();
        markWorking();
        sleepUnlessStopped(DeploymentSettings.BEAT_INTERVAL);
      }
    }
  }
}
