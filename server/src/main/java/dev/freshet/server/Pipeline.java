package dev.freshet.server;

import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Service;
import com.google.common.util.concurrent.ServiceManager;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.freshet.cdc.CdcConsumer;
import dev.freshet.core.mark.ShardMark;
import dev.freshet.core.redis.Shards;
import dev.freshet.core.settings.Deployment;
import dev.freshet.hotkeys.HotKeyDetector;
import dev.freshet.invalidator.DeadLetterReplayer;
import dev.freshet.invalidator.Evictor;
import dev.freshet.invalidator.Invalidator;
import dev.freshet.topics.Role;
import dev.freshet.topics.Topics;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Some or all of a deployment's roles, running in this process. */
public final class Pipeline implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(Pipeline.class);
  private static final Duration STOP_WITHIN = Duration.ofSeconds(15);

  private final Deployment deployment;
  private final boolean whole;
  private final List<Role> roles = new ArrayList<>();
  private final ServiceManager services;
  private final Shards shards;
  private final long startedAt = System.currentTimeMillis();
  private volatile boolean ready;

  Pipeline(Setup setup, Set<RoleName> names) {
    this.deployment = setup.deployment();
    this.whole = names.containsAll(Set.of(RoleName.CDC_CONSUMER, RoleName.INVALIDATOR));
    Topics topics = setup.topics();
    if (names.contains(RoleName.CDC_CONSUMER)) {
      roles.add(new CdcConsumer(setup.database(), topics));
    }
    this.shards = new Shards(deployment);
    if (names.contains(RoleName.INVALIDATOR)) {
      roles.add(new Invalidator(deployment, topics, shards));
      roles.add(new DeadLetterReplayer(deployment, topics, shards));
      if (!deployment.rules().isEmpty()) {
        roles.add(new Evictor(deployment, shards));
      }
    }
    if (names.contains(RoleName.HOTKEY_DETECTOR)) {
      roles.add(new HotKeyDetector(deployment, topics, shards));
    }
    if (names.contains(RoleName.WARMER)) {
      roles.add(new WarmerRole(setup, shards));
    }
    this.services = new ServiceManager(roles).startAsync();
  }

  /** Starts the roles named, or all if none is, without checking the set-up first. */
  public static Pipeline start(Path settings, RoleName... names) {
    return new Pipeline(
        Setup.open(settings), Set.of(names.length == 0 ? RoleName.values() : names));
  }

  /**
   * Whether the roles have worked; for a whole pipeline, whether every shard's mark has moved and
   * lists every cache. Once true, it stays so.
   */
  public boolean isReady() {
    if (!ready && roles.stream().allMatch(Role::isReady) && (!whole || marksHaveMoved())) {
      ready = true;
    }
    return ready;
  }

  /** Waits until the pipeline is ready; false if it is not in time. */
  public boolean awaitReady(Duration patience) {
    Stopwatch waited = Stopwatch.createStarted();
    while (!isReady() && waited.elapsed().compareTo(patience) < 0) {
      Uninterruptibles.sleepUninterruptibly(Deployment.BEAT);
    }
    return ready;
  }

  /** Returns what ended a role for good. A role outlives every exception, so this is an error. */
  Optional<Throwable> fatalFailure() {
    return roles.stream()
        .filter(role -> role.state() == Service.State.FAILED)
        .map(Role::failureCause)
        .findFirst();
  }

  @Override
  public void close() {
    try {
      services.stopAsync().awaitStopped(STOP_WITHIN);
    } catch (TimeoutException e) {
      log.warn("A role did not stop within {} s", STOP_WITHIN.toSeconds());
    }
    shards.close();
  }

  private boolean marksHaveMoved() {
    try {
      return EveryShard.ask(shards, ShardMark::read).values().stream()
          .map(CompletableFuture::join)
          .allMatch(this::coversAll);
    } catch (CompletionException redisIsAway) {
      return false;
    }
  }

  private boolean coversAll(ShardMark mark) {
    return deployment.followed().stream()
        .map(cache -> mark.of(cache.fingerprint()).coverage())
        .allMatch(coverage -> coverage != null && coverage.time() >= startedAt);
  }
}
