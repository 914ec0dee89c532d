package dev.freshet.server;

import dev.freshet.cdc.database.CapturedDatabase;
import dev.freshet.core.mark.ShardMark;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.Shards;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Deployment;
import dev.freshet.core.settings.EvictRule;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.invalidator.DeadLetters;
import dev.freshet.topics.Topics;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;

@Command(
    name = "status",
    description =
        "Shows lag and health. Each system is asked on its own, so one that is down hides no"
            + " other.")
final class StatusCommand extends ReportingCommand {
  private final List<String> problems = new ArrayList<>();
  private final List<Status.CacheLag> caches = new ArrayList<>();
  private final List<Status.ShardLag> shards = new ArrayList<>();

  @Override
  public Integer call() throws IOException {
    Setup setup = setup();
    Topics topics = setup.topics();
    Status.SlotUse slot = slot(setup.database());
    Long deadLetters = deadLetters(setup.deployment(), topics);
    readMarks(setup.deployment());
    Status status = new Status(problems.isEmpty(), problems, caches, shards, slot, deadLetters);
    report(status, status.text());
    return status.ok() ? FINE : PROBLEM;
  }

  private Status.@Nullable SlotUse slot(CapturedDatabase database) {
    try {
      Optional<CapturedDatabase.Retention> retention = database.retention();
      CapturedDatabase.Words words = database.words();
      if (retention.isEmpty()) {
        problems.add("there is no " + words.place() + "; `freshet run` creates it");
      } else if (retention.get().lost()) {
        problems.add(
            "the %s has lost %s; `freshet run` replaces it, with a flush"
                .formatted(words.place(), words.log()));
      } else if (!retention.get().reading()) {
        problems.add(
            "no cdc-consumer is reading the %s; is `freshet run` running?"
                .formatted(
                    words.keepsLog()
                        ? words.place() + ", which keeps " + words.log()
                        : words.log()));
      }
      return retention
          .map(slot -> new Status.SlotUse(slot.reading(), slot.bytes(), words))
          .orElse(null);
    } catch (SQLException e) {
      problems.add(Problems.describe(e));
      return null;
    }
  }

  private @Nullable Long deadLetters(Deployment deployment, Topics topics) {
    try (DeadLetters letters = new DeadLetters(deployment, topics)) {
      long backlog = letters.backlog();
      if (backlog > 0) {
        problems.add("dead letters wait; see `freshet dead-letters list`");
      }
      return backlog;
    } catch (KafkaException e) {
      problems.add(Problems.describe(e));
      return null;
    }
  }

  private void readMarks(Deployment deployment) {
    try (Shards redis = new Shards(deployment)) {
      List<Optional<ShardMark>> marks = new ArrayList<>();
      EveryShard.ask(redis, ShardMark::read)
          .forEach((shard, reply) -> marks.add(note(shard, reply)));
      long now = System.currentTimeMillis();
      deployment.caches().values().forEach(cache -> note(cache, marks, now));
      deployment.rules().forEach(rule -> note(rule, marks));
    } catch (CompletionException e) {
      problems.add(Problems.describe(e));
    }
  }

  private Optional<ShardMark> note(Shard shard, CompletableFuture<ShardMark> reply) {
    Optional<String> failure = EveryShard.failure(reply);
    failure.ifPresent(cause -> problems.add("the shard " + shard + " fails: " + cause));
    Optional<ShardMark> mark = failure.isPresent() ? Optional.empty() : Optional.of(reply.join());
    shards.add(
        new Status.ShardLag(
            shard.toString(),
            mark.flatMap(ShardMark::time)
                .map(time -> Duration.between(time, Instant.now()).toMillis())
                .orElse(null),
            mark.map(ShardMark::flushes).orElse(0L),
            mark.flatMap(ShardMark::lastFlush).orElse(null)));
    return mark;
  }

  private void note(EvictRule rule, List<Optional<ShardMark>> marks) {
    if (marks.stream()
        .flatMap(Optional::stream)
        .anyMatch(mark -> mark.of(rule.cache().fingerprint()).coverage() == null)) {
      problems.add("no pipeline follows the rule that evicts " + rule.template().text());
    }
  }

  private void note(CacheSettings cache, List<Optional<ShardMark>> marks, long now) {
    Fingerprint fingerprint = cache.fingerprint();
    List<Long> lags =
        marks.stream()
            .flatMap(mark -> mark.map(read -> read.of(fingerprint).coverage()).stream())
            .map(coverage -> now - coverage.time())
            .toList();
    Long lag = lags.size() < marks.size() ? null : Collections.max(lags);
    long bound = cache.tuning().maxStaleness().toMillis();
    long skew = cache.tuning().clockSkew().toMillis();
    caches.add(new Status.CacheLag(cache.name(), bound, lag));
    if (marks.stream()
        .flatMap(Optional::stream)
        .anyMatch(mark -> mark.listsOtherThan(fingerprint))) {
      problems.add("the pipeline defines " + cache.name() + " differently than this file does");
    } else if (lag == null) {
      problems.add(
          "no pipeline is keeping "
              + cache.name()
              + " fresh on every shard, as this file defines it");
    } else if (lag + skew > bound) {
      problems.add(
          "the pipeline is further behind than the max-staleness of " + cache.name() + " allows");
    } else if (-Collections.min(lags) > skew) {
      problems.add(
          "the cdc-consumer's clock is ahead of this one by more than the clock-skew of "
              + cache.name());
    }
  }
}
