package dev.freshet.server;

import dev.freshet.server.watch.Observer;
import dev.freshet.server.watch.Status;
import java.time.Duration;
import picocli.CommandLine.Command;

@Command(
    name = "status",
    description =
        "Shows lag and health, and which stage is stalled. Each system is asked on its own, so one"
            + " that is down hides no other.")
final class StatusCommand extends ReportingCommand {
  /** Longer than each system's own time limit, whose message says more. */
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  @Override
  public Integer call() {
    Setup setup = setup();
    try (Observer observer =
        new Observer(setup.deployment(), setup.database(), setup.topics(), PATIENCE)) {
      Status status = observer.look();
      report(status, StatusText.of(status));
      return status.ok() ? FINE : PROBLEM;
    }
  }
}
