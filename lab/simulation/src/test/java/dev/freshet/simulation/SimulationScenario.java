package dev.freshet.simulation;

import static dev.freshet.simulation.SimulatedDeployment.BOUND;
import static dev.freshet.simulation.SimulatedDeployment.SKEW_MILLIS;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import dev.freshet.cdc.SimulatedCdcConsumer;
import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.client.Loader;
import dev.freshet.client.SimulatedClient;
import dev.freshet.core.redis.SimulatedShards;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.watch.Tag;
import dev.freshet.invalidator.SimulatedInvalidator;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.sql.DataSource;

/**
 * The scenario of one seed. It runs random writes, reads and faults for a while, then waits without
 * faults until the pipeline has caught up, and checks that no entry is stuck.
 */
final class SimulationScenario {
  private static final Duration FAULT_PHASE = Duration.ofMillis(1_500);

  private final SimulatedDeployment deployment;
  private final DeploymentSettings settings;
  private final SimulatedWorld world;
  private final SimulatedDatabase database;
  private final SimulatedKafka broker;
  private final List<SimulatedRedisServer> servers;
  private final SimulatedShards shards;
  private final SimulatedCdcConsumer cdcConsumer;
  private final SimulatedInvalidator invalidator;
  private final List<SimulatedReader> readers = new ArrayList<>();
  private final SimulationResult outcome;
  private boolean faultPhaseOver;

  SimulationScenario(
      SimulatedDeployment deployment,
      SimulatedWorld world,
      LuaInterpreter lua,
      SimulationResult outcome) {
    this.deployment = deployment;
    this.settings = deployment.settings();
    this.world = world;
    this.outcome = outcome;
    this.database =
        new SimulatedDatabase(
            world, SimulatedDeployment.declaredCaches(settings), deployment.watches());
    this.broker = new SimulatedKafka(world);
    this.servers =
        Stream.generate(() -> new SimulatedRedisServer(world, lua))
            .limit(deployment.shards())
            .toList();
    this.shards = new SimulatedShards(settings.name(), world, servers);
    this.cdcConsumer = new SimulatedCdcConsumer(world, database, broker, anyClock());
    this.invalidator =
        new SimulatedInvalidator(settings, world, broker, () -> shards.newRouter(anyClock()));
    for (String process : List.of("A", "B")) {
      SimulatedWorld.Clock clock = anyClock();
      Freshet client = SimulatedClient.of(settings, shards.newRouter(clock));
      Loader<Integer, String> loader = loaderFor(client);
      for (String name : client.cacheNames()) {
        FreshCache<Integer, String> cache =
            client.cache(name, Integer.class, Codec.string()).loadWith(loader);
        readers.add(
            new SimulatedReader(
                world, clock, database, process, name, cache, deployment.rowsPerValue(), outcome));
      }
    }
  }

  void run() {
    if (deployment.watches()) {
      // The catalog comes with a run's first beat and then only every 5 s, which is longer than a
      // schedule. So the invalidator starts first, and the readers last.
      cdcConsumer.crash(Duration.ofMillis(100));
      awaitMarksPast(0);
    }
    // Each value changes equally often, however many rows it has.
    int betweenWrites = (20 + world.randomInt(300)) * deployment.rowsPerValue();
    repeatDuringFaultPhase(
        betweenWrites,
        () -> database.update(world.randomInt(SimulatedDatabase.KEYS), world.randomDelay()));
    servers.forEach(server -> repeatDuringFaultPhase(600, server::synchronize));
    repeatDuringFaultPhase(200 + world.randomInt(1_500), this::injectRandomFault);
    readers.forEach(reader -> repeatDuringFaultPhase(80, reader::readAny));
    world.runFor(FAULT_PHASE);

    faultPhaseOver = true;
    world.endLongDelays();
    world.runUntil(database::isIdle);
    // After these two waits, every client has seen a mark that has passed the last commit.
    awaitMarksPast(world.clock(SKEW_MILLIS).now());
    world.runFor(BOUND);
    readers.forEach(SimulatedReader::readAll);
    servers.forEach(
        server -> outcome.flushCauses().add(String.valueOf(markField(server, "last-flush"))));
  }

  private Loader<Integer, String> loaderFor(Freshet client) {
    if (!deployment.watches()) {
      return key -> new SimulatedValue(world.nanos(), List.of(database.version(key))).text();
    }
    DataSource observed = client.observe(SimulatedSession.dataSource(world, database));
    return key -> SimulatedValue.query(world, observed, key, deployment.rowsPerValue()).text();
  }

  private void injectRandomFault() {
    SimulatedRedisServer redis =
        servers.get(servers.size() == 1 ? 0 : world.randomInt(servers.size()));
    Map<String, Runnable> faults =
        ImmutableMap.<String, Runnable>builder()
            .put(
                "a commit is held",
                () ->
                    database.update(
                        world.randomInt(SimulatedDatabase.KEYS), world.randomDuration(800)))
            .put("the table is rewritten", database::rewrite)
            .put("the cdc-consumer crashes", () -> cdcConsumer.crash(world.randomDuration(800)))
            .put(
                "the slot is lost",
                () -> {
                  cdcConsumer.crash(world.randomDuration(100));
                  database.loseSlot();
                })
            .put("the cdc-consumer hangs", () -> cdcConsumer.hang(world.randomDuration(400)))
            .put("the invalidator crashes", () -> invalidator.crash(world.randomDuration(800)))
            .put("the invalidator freezes", () -> invalidator.freeze(world.randomDuration(800)))
            .put("retention removes records", broker::removeRecords)
            .put("Kafka loses its last records", broker::loseLastRecords)
            .put("an unreadable record is added", broker::addUnreadableRecord)
            .put("Redis fails over", () -> redis.failOver(world.randomDuration(50)))
            .put("the mark is evicted", () -> redis.call("UNLINK", shards.markKey(redis)))
            .put("a connection is cut", () -> redis.onRandomConnection(SimulatedConnection::cut))
            .put(
                "a connection falls silent",
                () -> redis.onRandomConnection(SimulatedConnection::silence))
            .putAll(deployment.watches() ? faultsOfWatch() : Map.of())
            .buildOrThrow();
    Map.Entry<String, Runnable> fault =
        Iterables.get(faults.entrySet(), world.randomInt(faults.size()));
    world.log(() -> fault.getKey() + " (shard " + servers.indexOf(redis) + " if any)");
    fault.getValue().run();
  }

  private Map<String, Runnable> faultsOfWatch() {
    return ImmutableMap.of(
        "the table is altered", database::alter,
        "a row's stamp is evicted",
            () -> evict(SimulatedDatabase.tagOfRow(world.randomInt(SimulatedDatabase.KEYS))),
        "a shared stamp is evicted",
            () ->
                evict(
                    List.of(SimulatedDatabase.COLUMN_TAG, Tag.ofCache("near"), Tag.ofCache("far"))
                        .get(world.randomInt(3))));
  }

  private void evict(Tag tag) {
    byte[] key = tag.stampName().redisKey(settings.name());
    Object unused = shards.serverOf(key).call("UNLINK", new String(key, UTF_8));
  }

  private void awaitMarksPast(long time) {
    while (!servers.stream().allMatch(server -> listsEveryCacheAfter(server, time))) {
      world.runFor(DeploymentSettings.BEAT_INTERVAL);
    }
  }

  private boolean listsEveryCacheAfter(SimulatedRedisServer server, long time) {
    return settings.caches().values().stream()
            .allMatch(cache -> markField(server, "c:" + cache.listedAs()) != null)
        && Long.parseLong(markField(server, "time")) > time;
  }

  private String markField(SimulatedRedisServer server, String field) {
    return (String) server.call("HGET", shards.markKey(server), field);
  }

  private void repeatDuringFaultPhase(int maxPauseMillis, Runnable action) {
    world.repeat(
        () -> faultPhaseOver ? Duration.ofDays(1) : world.randomDuration(maxPauseMillis),
        () -> {
          if (!faultPhaseOver) {
            action.run();
          }
        });
  }

  private SimulatedWorld.Clock anyClock() {
    return world.clock(world.randomInt(2) * SKEW_MILLIS);
  }
}
