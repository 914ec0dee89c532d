package dev.freshet.cdc.database;

import dev.freshet.cdc.check.TableSurvey;
import dev.freshet.core.settings.Declarations;
import dev.freshet.core.settings.Deployment;
import dev.freshet.topics.Topics;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Supplier;
import javax.sql.DataSource;

/** A database server, as the {@code database} section names it. Its text shows no secret. */
public interface Connector {
  /** Returns a source of plain connections, each of which is opened on demand. */
  DataSource dataSource();

  /** Tells of each table whether it could be cached by its primary key. */
  List<TableSurvey> survey() throws SQLException;

  /**
   * Returns one deployment's view of it. The topics are asked for only by a run that needs them.
   */
  CapturedDatabase capturedFor(Deployment deployment, Supplier<Topics> topics);

  /** Returns, without connecting, the script that gives a deployment all that it needs there. */
  String provisioning(Declarations deployment);
}
