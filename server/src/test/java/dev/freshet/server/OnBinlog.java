package dev.freshet.server;

import dev.freshet.sandbox.Engine;
import dev.freshet.sandbox.MySql;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** The base of tests that run on both MySQL and MariaDB. */
@ParameterizedClass
@EnumSource(names = {"MYSQL", "MARIADB"})
abstract class OnBinlog {
  @RegisterExtension final Site site = new Site();
  @Parameter Engine engine;

  @BeforeEach
  void chooseTheDatabase() {
    site.on(engine);
  }

  /** Runs statements, and waits until the marks vouch for them. */
  void change(String statements) {
    site.sql(statements);
    site.awaitCaughtUp();
  }

  /** Gives the test a server of its own, with further settings. */
  void onOwnServer(String... settings) {
    MySql own = Servers.SANDBOX.mySql(engine, settings);
    site.on(own).closingLast(own::crash);
  }
}
