package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Read;
import dev.freshet.client.Source;
import dev.freshet.sandbox.TrafficGenerator;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import javax.sql.DataSource;

/** One row that changes 50 times a second. Every read of it is checked against the writer. */
final class BusyRow implements AutoCloseable {
  static final String TABLE =
      "create table item (id int primary key, version int); insert into item values (1, 0)";
  static final String CACHE = "item: {table: item, near: off, hot-above: 200, max-staleness: 2s}";

  private static final Duration BOUND = Duration.ofSeconds(2);

  private final History history = new History();
  private final Multiset<Source> reads = ConcurrentHashMultiset.create();
  private final List<FreshCache<Integer, JsonNode>> clients;
  private final TrafficGenerator writes;
  private final TrafficGenerator freshReads;

  private record Commit(int version, Instant returned) {}

  /** Oldest first. */
  private final List<Commit> commits = new CopyOnWriteArrayList<>();

  BusyRow(DeploymentFixture deployment) {
    clients = deployment.caches(4, "item", Integer.class);
    commits.add(new Commit(0, history.begin(1, new History.State(0, 0)).committed()));
    writes = new TrafficGenerator(50, List.of(deployment.pool()), this::write);
    freshReads = new TrafficGenerator(20, clients, this::readOwnWrite);
  }

  TrafficGenerator read(int perSecond) {
    return new TrafficGenerator(perSecond, clients, this::readWithinBound);
  }

  void awaitCopyHits() {
    int before = reads.count(Source.COPY);
    writes.awaitMore(50);
    await().until(() -> reads.count(Source.COPY) >= before + 100);
  }

  @Override
  public void close() {
    try (writes;
        freshReads) {
      System.out.println("Writes: " + commits.size() + ", reads: " + reads);
    }
  }

  private void write(DataSource pool) {
    int version = commits.size();
    History.Write write = history.begin(1, new History.State(0, version));
    try (Connection connection = pool.getConnection();
        Statement update = connection.createStatement()) {
      update.execute("update item set version = " + version);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
    commits.add(new Commit(version, write.committed()));
  }

  private void readWithinBound(FreshCache<Integer, JsonNode> client) {
    Instant began = Instant.now();
    Read<JsonNode> read = client.read(1);
    reads.add(read.source());
    History.State state = new History.State(0, version(read.value()));
    assertThat(history.trackReflects(1, state, began.minus(BOUND)))
        .as("bounded staleness")
        .isTrue();
    assertThat(history.trackReflects(1, state, read.asOf())).as("the stated as-of").isTrue();
  }

  /** Commits of up to a second ago, so that copies serve some of these reads. */
  private void readOwnWrite(FreshCache<Integer, JsonNode> client) {
    Commit own =
        commits.get(Math.max(0, commits.size() - 1 - ThreadLocalRandom.current().nextInt(50)));
    assertThat(version(client.getFresh(1, own.returned())))
        .as("read your writes")
        .isGreaterThanOrEqualTo(own.version());
  }

  private static int version(Optional<JsonNode> row) {
    return row.orElseThrow().get("version").asInt();
  }
}
