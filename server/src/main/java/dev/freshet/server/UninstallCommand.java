package dev.freshet.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.ImmutableMap;
import dev.freshet.cdc.database.CapturedDatabase;
import dev.freshet.core.redis.Link;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.Shards;
import dev.freshet.core.settings.Deployment;
import dev.freshet.topics.Topics;
import io.lettuce.core.KeyScanCursor;
import io.lettuce.core.ScanArgs;
import io.lettuce.core.ScanCursor;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import picocli.CommandLine.Command;

@Command(
    name = "uninstall",
    description =
        "Removes what Freshet made in the database, the topics and the keys in Redis. Stop `freshet"
            + " run` first.")
final class UninstallCommand extends ReportingCommand {
  private final List<String> removed = new ArrayList<>();
  private final List<String> problems = new ArrayList<>();

  @Override
  public Integer call() throws IOException, SQLException {
    Setup setup = setup();
    CapturedDatabase database = setup.database();
    Topics topics = setup.topics();
    if (database.retention().filter(CapturedDatabase.Retention::reading).isPresent()) {
      problems.add("a cdc-consumer is running; stop `freshet run` first");
    } else {
      // The slot matters most, so a Kafka or Redis that is gone for good must not keep it alive.
      attempt(() -> database.uninstall(removed::add));
      attempt(() -> topics.delete().forEach(topic -> removed.add("topic " + topic)));
      attempt(() -> removeKeys(setup.deployment()));
    }
    String text =
        Stream.concat(
                removed.stream().map(thing -> "Removed " + thing),
                problems.stream().map(problem -> "problem: " + problem))
            .collect(joining("\n"));
    report(
        ImmutableMap.of("removed", removed, "problems", problems),
        text.isEmpty() ? "Nothing to remove" : text);
    return problems.isEmpty() ? FINE : PROBLEM;
  }

  private interface Removal {
    void run() throws SQLException;
  }

  private void attempt(Removal removal) {
    try {
      removal.run();
    } catch (SQLException | RuntimeException e) {
      problems.add(Problems.describe(e));
    }
  }

  /** Other programs may use the same prefix, so only keys of Freshet's exact forms are removed. */
  private void removeKeys(Deployment deployment) {
    String caches =
        deployment.caches().values().stream()
            .map(cache -> Pattern.quote(cache.fingerprint().text()))
            .collect(joining("|"));
    Pattern ours =
        Pattern.compile(
            String.join(
                "|",
                deployment.name() + "::mark(:\\{\\d+}:[\\w-]{8})?",
                deployment.name()
                    + "::((counts|hot|again|scanned)(\\{\\d+})?|pins|ranking:("
                    + caches
                    + "))",
                deployment.name() + "::(job:sweep|(job:warm|job:filter|refresh):(" + caches + "))",
                deployment.name() + "::filter:(" + caches + "):\\d+(:next)?(\\{\\d+})?",
                deployment.name() + ":(" + caches + "):.*"),
            Pattern.DOTALL);
    ScanArgs prefixed = ScanArgs.Builder.matches(deployment.name() + ":*").limit(1_000);
    long count = 0;
    try (Shards shards = new Shards(deployment)) {
      for (Shard shard : shards.map().join().shards()) {
        Link link = shards.link(shard).join();
        for (ScanCursor cursor = ScanCursor.INITIAL; !cursor.isFinished(); ) {
          ScanCursor from = cursor;
          KeyScanCursor<byte[]> page = link.call(redis -> redis.scan(from, prefixed)).join();
          List<byte[]> keys =
              page.getKeys().stream()
                  .filter(key -> ours.matcher(new String(key, UTF_8)).matches())
                  .toList();
          link.unlink(keys).join();
          count += keys.size();
          cursor = page;
        }
      }
    }
    if (count > 0) {
      removed.add(count + " Redis key(s)");
    }
  }
}
