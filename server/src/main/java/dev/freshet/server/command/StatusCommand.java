package dev.freshet.server.command;

import dev.freshet.server.status.DeploymentStateReader;
import dev.freshet.server.status.DeploymentStatus;
import dev.freshet.server.status.StatusFormatter;
import dev.freshet.server.wiring.ServerSettings;
import java.time.Duration;
import picocli.CommandLine.Command;

@Command(
    name = "status",
    description =
        "Shows lag and health, and which stage is stalled. Each system is asked on its own, so one"
            + " that is down hides no other.")
final class StatusCommand extends ReportingCommand {
  /** Longer than each system's own timeout, whose error message is more specific. */
  private static final Duration PROBE_TIMEOUT = Duration.ofMinutes(1);

  @Override
  public Integer call() {
    ServerSettings settings = settings();
    try (DeploymentStateReader stateReader =
        new DeploymentStateReader(
            settings.deployment(), settings.database(), settings.topics(), PROBE_TIMEOUT)) {
      DeploymentStatus status = stateReader.readStatus();
      report(status, StatusFormatter.of(status));
      return status.ok() ? EXIT_OK : EXIT_PROBLEM;
    }
  }
}
