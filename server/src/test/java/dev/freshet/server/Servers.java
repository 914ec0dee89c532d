package dev.freshet.server;

import com.google.common.base.Suppliers;
import dev.freshet.sandbox.DatabaseServer;
import dev.freshet.sandbox.Engine;
import dev.freshet.sandbox.Kafka;
import dev.freshet.sandbox.MySql;
import dev.freshet.sandbox.Postgres;
import dev.freshet.sandbox.Redis;
import dev.freshet.sandbox.Sandbox;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.awaitility.Awaitility;

/**
 * The servers that all tests share, each started on first use. A test that harms one has its own.
 */
final class Servers {
  static final Sandbox SANDBOX = new Sandbox();

  /**
   * A connection that sets {@code synchronous_commit = on} waits for a standby that never comes.
   */
  static final Supplier<Postgres> POSTGRES =
      Suppliers.memoize(
          () -> SANDBOX.postgres("synchronous_standby_names=absent", "synchronous_commit=local"));

  private static final Map<Engine, MySql> MYSQL = new ConcurrentHashMap<>();

  static final Supplier<Kafka> KAFKA = Suppliers.memoize(SANDBOX::kafka);
  static final Supplier<Redis> REDIS = Suppliers.memoize(SANDBOX::redis);

  static {
    Awaitility.setDefaultTimeout(Duration.ofSeconds(60));
    Awaitility.setDefaultPollInterval(Duration.ofMillis(20));
    Awaitility.pollInSameThread();
  }

  private Servers() {}

  /** MySQL's time zone is not UTC, so that nothing relies on that. */
  static DatabaseServer shared(Engine engine) {
    return engine == Engine.POSTGRESQL
        ? POSTGRES.get()
        : MYSQL.computeIfAbsent(engine, same -> SANDBOX.mySql(engine, "default-time-zone=+05:30"));
  }
}
