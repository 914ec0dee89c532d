package dev.freshet.simulation;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import dev.freshet.cdc.SimulatedCdcConsumer;
import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.client.SimulatedClient;
import dev.freshet.core.TimeSource;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.redis.SimulatedShards;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.SettingNodeConverter;
import dev.freshet.invalidator.SimulatedInvalidator;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * The scenario of one seed. It runs random writes, reads and faults for a while, then waits without
 * faults until the pipeline has caught up, and checks that no entry is stuck.
 */
final class SimulationScenario {
  static final Duration BOUND = Duration.ofMillis(400);

  private static final int SKEW_MILLIS = 20;
  private static final Duration FAULT_PHASE = Duration.ofMillis(1_500);
  private static final DeploymentSettings DEPLOYMENT =
      DeploymentSettings.read(
          SettingNodeConverter.open(
              Map.of(
                  "name", "sim",
                  "redis",
                      Map.of(
                          "uri",
                          "redis://simulated",
                          "timeout",
                          SimulatedConnection.TIMEOUT.toMillis() + "ms"),
                  "caches",
                      ImmutableMap.of("near", cache("all", "1h"), "far", cache("off", "1s")))));

  private final SimulatedWorld world;
  private final SimulatedDatabase database;
  private final SimulatedKafka broker;
  private final SimulatedRedisServer redis;
  private final SimulatedCdcConsumer cdcConsumer;
  private final SimulatedInvalidator invalidator;
  private final List<SimulatedReader> readers = new ArrayList<>();
  private final SimulationResult outcome;
  private boolean faultPhaseOver;

  SimulationScenario(SimulatedWorld world, LuaInterpreter lua, SimulationResult outcome) {
    this.world = world;
    this.outcome = outcome;
    this.database =
        new SimulatedDatabase(
            world, DEPLOYMENT.caches().values().stream().map(CacheSettings::fingerprint).toList());
    this.broker = new SimulatedKafka(world);
    this.redis = new SimulatedRedisServer(world, lua);
    this.cdcConsumer = new SimulatedCdcConsumer(world, database, broker, anyClock());
    this.invalidator =
        new SimulatedInvalidator(DEPLOYMENT, world, broker, () -> connect(anyClock()));
    for (String process : List.of("A", "B")) {
      SimulatedWorld.Clock clock = anyClock();
      Freshet client = SimulatedClient.of(DEPLOYMENT, connect(clock));
      for (String name : client.cacheNames()) {
        FreshCache<Integer, String> cache =
            client
                .cache(name, Integer.class, Codec.string())
                .loadWith(key -> "" + database.version(key));
        readers.add(
            new SimulatedReader(world, clock, database, process + "'s " + name, cache, outcome));
      }
    }
  }

  void run() {
    int betweenWrites = 20 + world.randomInt(300);
    repeatDuringFaultPhase(
        betweenWrites,
        () -> database.update(world.randomInt(SimulatedDatabase.KEYS), world.randomDelay()));
    repeatDuringFaultPhase(600, redis::synchronize);
    repeatDuringFaultPhase(200 + world.randomInt(1_500), this::injectRandomFault);
    readers.forEach(reader -> repeatDuringFaultPhase(80, reader::readAny));
    world.runFor(FAULT_PHASE);

    faultPhaseOver = true;
    world.endLongDelays();
    world.runUntil(database::isIdle);
    // After these two waits, every client has seen a mark that has passed the last commit.
    awaitMarkPast(world.clock(SKEW_MILLIS).now());
    world.runFor(BOUND);
    readers.forEach(SimulatedReader::readAll);
    outcome.flushCauses().add(String.valueOf(redis.call("HGET", "sim::mark", "last-flush")));
  }

  private void injectRandomFault() {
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
            .put("the mark is evicted", () -> redis.call("UNLINK", "sim::mark"))
            .put("a connection is cut", () -> redis.onRandomConnection(SimulatedConnection::cut))
            .put(
                "a connection falls silent",
                () -> redis.onRandomConnection(SimulatedConnection::silence))
            .buildOrThrow();
    Map.Entry<String, Runnable> fault =
        Iterables.get(faults.entrySet(), world.randomInt(faults.size()));
    world.log(fault::getKey);
    fault.getValue().run();
  }

  private void awaitMarkPast(long time) {
    String field = "c:" + DEPLOYMENT.cache("near").fingerprint();
    while (redis.call("HGET", "sim::mark", field) == null
        || Long.parseLong((String) redis.call("HGET", "sim::mark", "time")) <= time) {
      world.runFor(DeploymentSettings.BEAT_INTERVAL);
    }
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

  private ShardRouter connect(TimeSource time) {
    return SimulatedShards.of(DEPLOYMENT, world, redis, time);
  }

  private static Map<String, Object> cache(String near, String ttl) {
    return Map.of(
        "key",
        List.of("id"),
        "depends-on",
        List.of(Map.of("table", "item", "key", List.of("id"))),
        "max-staleness",
        BOUND.toMillis() + "ms",
        "clock-skew",
        SKEW_MILLIS + "ms",
        "hot-above",
        "off",
        "near",
        near,
        "ttl",
        ttl);
  }
}
