package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ImmutableSortedMultiset;
import dev.freshet.sandbox.Child;
import dev.freshet.sandbox.Redis;
import dev.freshet.sandbox.RedisSentinel;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Bounded staleness, read your writes and no stuck entry, under a random {@link Workload}. */
class PromisesUnderLoadTest {
  @RegisterExtension final Site site = new Site();

  /** {@code -Dchinook=FILE} runs a minute on that dump instead of seconds on a generated store. */
  @Test
  void aHealthyPipelineServesHitsAndFlushesNothing() throws IOException {
    String chinook = System.getProperty("chinook");
    if (chinook == null) {
      site.create(Workload.STORE, Workload.CACHES);
    } else {
      site.load(Path.of(chinook), Workload.CACHES).sql("alter table track replica identity full");
    }
    long flushes = site.start().flushes();

    Workload workload = new Workload(site);
    try (workload) {
      workload.awaitWrites(chinook == null ? 800 : 60 * Workload.WRITES_PER_SECOND);
    }

    int entries = NoStuckEntry.check(site, workload);
    assertThat(site.flushes()).isEqualTo(flushes);
    System.out.println(
        ImmutableSortedMultiset.copyOf(workload.counts) + ", entries compared: " + entries);
    // The share of hits follows the speed of the readers, so only the long run is held to one.
    assertThat((double) workload.counts.count("LOADER"))
        .isLessThan((chinook == null ? 1 : 0.2) * workload.counts.count("reads"));
  }

  @Test
  void killingFreshetInTheMiddleOfWritesLeavesNoStuckEntry() throws IOException {
    Child freshet = site.create(Workload.STORE, Workload.CACHES).spawn();
    site.awaitCaughtUp();
    List<Long> generations = site.generations("track");

    Workload workload = new Workload(site);
    try (workload) {
      workload.awaitWrites(200);
      freshet.kill();
      workload.awaitWrites(200);
    }
    site.spawn();

    NoStuckEntry.check(site, workload);
    assertThat(site.generations("track")).isEqualTo(generations);
  }

  @Test
  void aFrozenKafkaBreaksNoBound() throws IOException {
    site.create(Workload.STORE, Workload.CACHES).start();
    Child broker = Servers.KAFKA.get().process();

    Workload workload = new Workload(site);
    try (workload) {
      workload.awaitWrites(100);
      broker.signal("STOP");
      workload.awaitWrites(300);
    } finally {
      broker.signal("CONT");
    }

    NoStuckEntry.check(site, workload);
  }

  @Test
  void aRedisThatGoesBackToAnOldDumpBreaksNoBound() throws IOException {
    Redis redis = Servers.SANDBOX.redis();
    site.on(redis).create(Workload.STORE, Workload.CACHES).start();

    Workload workload = new Workload(site);
    try (workload) {
      workload.awaitWrites(150);
      redis.call("SAVE");
      workload.awaitWrites(200);
      redis.process().kill();
      workload.awaitWrites(50);
      redis.start();
      workload.awaitWrites(300);
    }

    NoStuckEntry.check(site, workload);
    assertThat(site.run("dead-letters", "list").out())
        .as("Kafka is the queue while all of Redis is down")
        .startsWith("0 dead");
  }

  @Test
  void aSentinelFailoverThatLosesDeletesBreaksNoBound() throws IOException {
    RedisSentinel redis = Servers.SANDBOX.redisSentinel();
    site.closing(redis::kill);
    site.on(redis).create(Workload.STORE, Workload.CACHES).start();
    Workload workload = new Workload(site);
    try (workload) {
      workload.awaitHits();
      redis.failOverLosing(() -> workload.awaitWrites(100));
      workload.awaitHits();
      workload.awaitWrites(200);
    }
    NoStuckEntry.check(site, workload);
  }

  @Test
  void slotsThatMigrateThereAndBackBreakNoBound() throws IOException {
    List<Redis> cluster = site.onCluster();
    site.create(Workload.STORE, Workload.CACHES).start();
    Workload workload = new Workload(site);
    try (workload) {
      workload.awaitHits();
      cluster.get(0).moveSlots(300, cluster.get(1));
      workload.awaitHits();
      cluster.get(1).moveSlots(300, cluster.get(0));
      workload.awaitHits();
      workload.awaitWrites(200);
    }
    NoStuckEntry.check(site, workload);
  }

  @Test
  void aHugeTransactionOnAnotherTableBreaksNoBound() throws IOException {
    site.create(Workload.STORE, Workload.CACHES).start();

    Workload workload = new Workload(site);
    try (workload) {
      site.sql("create table bulk as select generate_series(1, 1000000) n");
      workload.awaitWrites(200);
    }

    NoStuckEntry.check(site, workload);
  }
}
