package dev.freshet.cdc.database;

import dev.freshet.core.settings.CacheDeclarations;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.topics.DeploymentTopics;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Supplier;
import javax.sql.DataSource;

/** A database server, as the {@code database} section names it. Its text shows no secret. */
public interface DatabaseConnector {
  /** Returns a source of plain connections, each of which is opened on demand. */
  DataSource dataSource();

  /** Tells of each table whether it could be cached by its primary key. */
  List<TableEligibility> survey() throws SQLException;

  /**
   * Returns one deployment's view of it. The topics are asked for only by a run that needs them.
   */
  CapturedDatabase capturedFor(DeploymentSettings deployment, Supplier<DeploymentTopics> topics);

  /** Returns, without connecting, the script that gives a deployment all that it needs there. */
  String provisioning(CacheDeclarations deployment);
}
