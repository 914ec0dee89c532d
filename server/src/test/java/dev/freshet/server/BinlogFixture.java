package dev.freshet.server;

import dev.freshet.sandbox.DatabaseEngine;
import dev.freshet.sandbox.MySqlServer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** The base of tests that run on both MySQL and MariaDB. */
@ParameterizedClass
@EnumSource(names = {"MYSQL", "MARIADB"})
abstract class BinlogFixture {
  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture();
  @Parameter DatabaseEngine engine;

  @BeforeEach
  void chooseTheDatabase() {
    deployment.on(engine);
  }

  /** Runs statements, and waits until the marks vouch for them. */
  void executeAndAwaitCaughtUp(String statements) {
    deployment.sql(statements);
    deployment.awaitCaughtUp();
  }

  /** Gives the test a server of its own, with further settings. */
  void onOwnServer(String... settings) {
    MySqlServer own = SharedServers.SANDBOX.mySql(engine, settings);
    deployment.on(own).closeAfterLeakCheck(own::crash);
  }
}
