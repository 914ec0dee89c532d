package dev.freshet.server.command;

import com.google.common.base.Stopwatch;
import com.google.common.collect.ImmutableMap;
import dev.freshet.server.wiring.ServerSettings;
import dev.freshet.server.wiring.TableAndQueryCacheWarmer;
import dev.freshet.warmer.WarmingProgress;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.Parameters;

@Command(
    name = "warm",
    description = "Loads a cache's keys now, as its `warm` section says, or else all of them.")
final class WarmCommand extends ReportingCommand {
  @Parameters(paramLabel = "CACHE", description = "The cache's name.")
  String cache = "";

  @Override
  public Integer call() throws InterruptedException {
    ServerSettings settings = settings();
    String name = settings.deployment().cache(cache).name();
    Stopwatch time = Stopwatch.createStarted();
    WarmingProgress done;
    try (TableAndQueryCacheWarmer warmer = new TableAndQueryCacheWarmer(settings);
        ProgressBar bar = new ProgressBar(err(), /* redraws= */ Ansi.AUTO.enabled())) {
      done =
          warmer.warm(
              name, now -> bar.show(now.loaded() + now.skipped() + now.failed(), now.expected()));
    }
    report(
        ImmutableMap.of(
            "cache",
            name,
            "loaded",
            done.loaded(),
            "skipped",
            done.skipped(),
            "failed",
            done.failed()),
        String.format(
            Locale.ROOT, "Warmed %s in %.1f s: %s", name, time.elapsed().toMillis() / 1e3, done));
    return done.failed() == 0 ? EXIT_OK : EXIT_PROBLEM;
  }
}
