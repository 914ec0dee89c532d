package dev.freshet.server.command;

import static java.util.stream.Collectors.toSet;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.freshet.cdc.database.ApplicationWriteGuard;
import dev.freshet.cdc.database.CheckFinding;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.server.wiring.PreflightChecks;
import dev.freshet.server.wiring.RoleName;
import dev.freshet.server.wiring.RunningPipeline;
import dev.freshet.server.wiring.ServerSettings;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "run",
    description =
        "Checks the set-up, then runs all roles, or those named, until it is stopped. A cache with"
            + " a problem is left out until that is mended.")
final class RunCommand extends BaseCommand {
  private static final Logger log = LoggerFactory.getLogger(RunCommand.class);

  @Parameters(
      paramLabel = "ROLE",
      description = "cdc-consumer, invalidator, hotkey-detector or warmer.")
  List<String> names = new ArrayList<>();

  @Override
  public Integer call() {
    Set<RoleName> roles =
        names.isEmpty()
            ? EnumSet.allOf(RoleName.class)
            : names.stream().map(RoleName::parse).collect(toSet());
    ServerSettings settings = settings();
    if (roles.contains(RoleName.CDC_CONSUMER)) {
      protectWrites(settings);
    }
    List<CheckFinding> findings = PreflightChecks.of(settings, roles);
    err().println(PreflightChecks.text(findings));
    if (findings.stream().anyMatch(CheckFinding::stopsEveryCache)) {
      return EXIT_PROBLEM;
    }
    Set<Fingerprint> refused =
        findings.stream()
            .filter(CheckFinding::isProblem)
            .flatMap(problem -> problem.confinedTo().orElseThrow().stream())
            .collect(toSet());
    if (!refused.isEmpty()) {
      log.warn(
          "Starting without {} of the caches and rules. Each is added once its problem is fixed,"
              + " and until then readers keep their bound by loading.",
          refused.size());
    }

    RunningPipeline pipeline = new RunningPipeline(settings, roles, refused);
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  pipeline.close();
                  log.info("Stopped");
                },
                "freshet-stop"));
    pipeline.serve().ifPresent(address -> log.info("The dashboard is at {}", address));
    boolean announced = false;
    while (pipeline.fatalFailure().isEmpty()) {
      if (!announced && pipeline.isReady()) {
        announced = true;
        log.info("Ready");
      }
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(200));
    }
    log.error(
        "A role has failed and cannot restart, so the process exits",
        pipeline.fatalFailure().orElseThrow());
    return EXIT_PROBLEM;
  }

  /**
   * Runs the database's {@link ApplicationWriteGuard}, if any. The application's writes may be
   * failing, so this comes before any check that could wait.
   */
  private static void protectWrites(ServerSettings settings) {
    settings
        .database()
        .writeGuard()
        .ifPresent(
            opener -> {
              try (ApplicationWriteGuard guard = opener.run()) {
                guard.protectWrites();
              } catch (SQLException e) {
                log.debug("The database cannot be used, which the check reports next", e);
              }
            });
  }
}
