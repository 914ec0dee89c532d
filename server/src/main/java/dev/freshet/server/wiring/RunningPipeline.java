package dev.freshet.server.wiring;

import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Service;
import com.google.common.util.concurrent.ServiceManager;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.freshet.cdc.CdcConsumer;
import dev.freshet.cdc.WriteGuardRole;
import dev.freshet.cdc.database.CapturedDatabase;
import dev.freshet.core.Exceptions;
import dev.freshet.core.mark.ShardMark;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.settings.InvalidSettingsException;
import dev.freshet.hotkeys.HotKeyDetector;
import dev.freshet.invalidator.DeadLetterReplayer;
import dev.freshet.invalidator.EvictRuleWorker;
import dev.freshet.invalidator.Invalidator;
import dev.freshet.server.admin.AdminServer;
import dev.freshet.server.admin.AdminSettings;
import dev.freshet.server.status.DeploymentStateReader;
import dev.freshet.server.status.StatusMonitor;
import dev.freshet.topics.DeploymentTopics;
import dev.freshet.topics.PipelineRole;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Some or all of a deployment's roles, running in this process. */
public final class RunningPipeline implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(RunningPipeline.class);
  private static final Duration STOP_WITHIN = Duration.ofSeconds(15);

  private final ServerSettings setup;
  private final DeploymentSettings deployment;
  private final boolean whole;
  private final Set<Fingerprint> refused;
  private final List<PipelineRole> roles = new ArrayList<>();
  private final ServiceManager services;
  private final ShardRouter shards;
  private final long startedAt = System.currentTimeMillis();
  private volatile boolean ready;
  private volatile @Nullable AdminServer admin;

  /**
   * @param refused the caches that have a problem, for which readiness does not wait
   */
  public RunningPipeline(ServerSettings setup, Set<RoleName> names, Set<Fingerprint> refused) {
    this.refused = refused;
    this.setup = setup;
    this.deployment = setup.deployment();
    this.whole = names.containsAll(Set.of(RoleName.CDC_CONSUMER, RoleName.INVALIDATOR));
    DeploymentTopics topics = setup.topics();
    if (names.contains(RoleName.CDC_CONSUMER)) {
      CapturedDatabase database = setup.database();
      roles.add(new CdcConsumer(database, topics, setup.lagLimit()));
      database.writeGuard().map(WriteGuardRole::new).ifPresent(roles::add);
    }
    this.shards = new ShardRouter(deployment);
    if (names.contains(RoleName.INVALIDATOR)) {
      roles.add(new Invalidator(deployment, topics, shards, setup.lagLimit()));
      roles.add(new DeadLetterReplayer(deployment, topics, shards));
      if (!deployment.rules().isEmpty()) {
        roles.add(new EvictRuleWorker(deployment, shards));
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
  public static RunningPipeline start(Path settings, RoleName... names) {
    return new RunningPipeline(
        ServerSettings.open(settings),
        Set.of(names.length == 0 ? RoleName.values() : names),
        Set.of());
  }

  /**
   * Begins to serve the dashboard, the metrics and the probes, and returns the address; empty if
   * that is taken. Two roles on one machine share a settings file, and fresh caches matter more
   * than a page.
   */
  public Optional<URI> serve() {
    AdminSettings settings = setup.admin();
    try {
      admin =
          new AdminServer(
              settings,
              () ->
                  new DeploymentStateReader(
                      deployment, databaseIfReadable(), setup.topics(), StatusMonitor.PATIENCE),
              this::isReady);
      return Optional.of(URI.create("http://" + settings + "/"));
    } catch (IOException e) {
      log.warn(
          "Running without the dashboard, /metrics and /readyz, since admin.listen ({}) cannot be"
              + " used: {}",
          settings,
          Exceptions.describe(e));
      return Optional.empty();
    }
  }

  /**
   * Whether the roles have worked; for a whole pipeline, whether every shard's mark has moved and
   * lists every cache that passed the check. Once true, it stays so.
   */
  public boolean isReady() {
    if (!ready && roles.stream().allMatch(PipelineRole::isReady) && (!whole || marksHaveMoved())) {
      ready = true;
    }
    return ready;
  }

  /** Waits until the pipeline is ready; false if it is not in time. */
  public boolean awaitReady(Duration patience) {
    Stopwatch waited = Stopwatch.createStarted();
    while (!isReady() && waited.elapsed().compareTo(patience) < 0) {
      Uninterruptibles.sleepUninterruptibly(DeploymentSettings.BEAT);
    }
    return ready;
  }

  /** Returns what ended a role for good. A role outlives every exception, so this is an error. */
  public Optional<Throwable> fatalFailure() {
    return roles.stream()
        .filter(role -> role.state() == Service.State.FAILED)
        .map(PipelineRole::failureCause)
        .findFirst();
  }

  @Override
  public void close() {
    Optional.ofNullable(admin).ifPresent(AdminServer::close);
    try {
      services.stopAsync().awaitStopped(STOP_WITHIN);
    } catch (TimeoutException e) {
      log.warn("A role did not stop within {} s", STOP_WITHIN.toSeconds());
    }
    shards.close();
  }

  /** An invalidator or a detector may run without the database's password. */
  private @Nullable CapturedDatabase databaseIfReadable() {
    try {
      return setup.database();
    } catch (InvalidSettingsException e) {
      log.info("The database is not watched: {}", e.getMessage());
      return null;
    }
  }

  private boolean marksHaveMoved() {
    try {
      return AllShardsQuery.ask(shards, ShardMark::read).values().stream()
          .map(CompletableFuture::join)
          .allMatch(this::coversAll);
    } catch (CompletionException redisIsAway) {
      return false;
    }
  }

  private boolean coversAll(ShardMark mark) {
    return deployment.followed().stream()
        .filter(cache -> !refused.contains(cache.fingerprint()))
        .map(cache -> mark.of(cache.fingerprint()).coverage())
        .allMatch(
            coverage -> coverage != null && (coverage.time() >= startedAt || mark.withholdsTime()));
  }
}
