package dev.freshet.demo;

import static dev.freshet.demo.DemoPrinter.heading;
import static dev.freshet.demo.DemoPrinter.say;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Futures;
import com.zaxxer.hikari.HikariDataSource;
import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.client.Loader;
import dev.freshet.client.Source;
import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.RedisServer;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/**
 * The steps of the shop demo. Each step measures what it prints, and fails if a promise is broken.
 */
final class ShopDemoSteps implements AutoCloseable {
  static final Duration BOUND = Duration.ofSeconds(2);

  private static final int CHANGES = 200;
  private static final int CLIENTS = 4;
  private static final int READERS_PER_CLIENT = 50;

  /** The key of the plain cache-aside example. Its hash tag puts it on the first shard. */
  private static final String PLAIN_KEY = "plain:{3}";

  private record Product(int productId, String name, BigDecimal price) {}

  private final DemoEnvironment environment;
  private final Database database;
  private final HikariDataSource pool = new HikariDataSource();
  private final List<Freshet> clients;
  private final FreshCache<Integer, Product> products;

  ShopDemoSteps(DemoEnvironment environment, Database database) {
    this.environment = environment;
    this.database = database;
    pool.setDataSource(database.dataSource());
    clients =
        Stream.generate(() -> Freshet.connect(environment.settings())).limit(CLIENTS).toList();
    products =
        clients.get(0).cache("product", Integer.class, Codec.json(Product.class)).loadFrom(pool);
  }

  void pageNeedsNoDeclaration() {
    new ObservedPageDemoStep(environment, database, ProductPages.open(clients.get(0), pool)).run();
  }

  void changeReachesTheCache() throws SQLException {
    heading("2. A change reaches a declared cache");
    double[] millis = new double[CHANGES];
    for (int i = 0; i < CHANGES; i++) {
      millis[i] = changeAndWatch(1, 11 + i).untilNew().toNanos() / 1e6;
    }
    Arrays.sort(millis);
    say("%d price changes by plain SQL, each to a product that was cached.", CHANGES);
    say(
        "From commit until a read returned the new price: median %.1f ms, slowest %.1f ms.",
        millis[CHANGES / 2], millis[CHANGES - 1]);
  }

  void manyReadersCauseOneLoad() throws InterruptedException {
    heading("3. A stampede causes one load");
    AtomicInteger loads = new AtomicInteger();
    CyclicBarrier together = new CyclicBarrier(CLIENTS * READERS_PER_CLIENT);
    List<Callable<Optional<String>>> readers = new ArrayList<>();
    for (Freshet client : clients) {
      FreshCache<Integer, String> tags =
          priceTags(
              client,
              id -> {
                loads.incrementAndGet();
                MILLISECONDS.sleep(100);
                return price(id);
              });
      readers.addAll(
          Collections.nCopies(
              READERS_PER_CLIENT,
              () -> {
                together.await();
                return tags.get(2);
              }));
    }
    ExecutorService threads = Executors.newCachedThreadPool();
    long served =
        threads.invokeAll(readers).stream()
            .map(Futures::getUnchecked)
            .filter(Optional.of("10.00")::equals)
            .count();
    threads.shutdown();
    say(
        "%d readers on %d clients missed one key together, and its load takes 100 ms.",
        readers.size(), CLIENTS);
    say("Readers served: %d. Database loads: %d.", served, loads.get());
    DemoEnvironment.require(
        served == readers.size() && loads.get() == 1, "the readers did not share one load");
  }

  void staleFillRace() throws SQLException {
    heading("4. The stale-fill race");
    say("A reader loads a price. Before it stores that, the price changes and the key is deleted.");
    String loaded = price(3);
    setPrice(3, 25);
    environment.redis().call("DEL", PLAIN_KEY);
    environment.redis().call("SET", PLAIN_KEY, loaded, "EX", "3600");
    say(
        "Plain cache-aside serves %s for the next %s s; the database says %s.",
        environment.redis().call("GET", PLAIN_KEY),
        environment.redis().call("TTL", PLAIN_KEY),
        price(3));

    AtomicBoolean first = new AtomicBoolean(true);
    FreshCache<Integer, String> tags =
        priceTags(
            clients.get(0),
            id -> {
              String price = price(id);
              if (first.getAndSet(false)) {
                setPrice(id, 25);
                awaitLeaseRevoked(id);
              }
              return price;
            });
    String raced = tags.get(4).orElseThrow();
    String next = tags.get(4).orElseThrow();
    say(
        "Freshet refuses to store the %s that it loaded, and serves %s; the database says %s.",
        raced, next, price(4));
    DemoEnvironment.require(next.equals(price(4)), "a stale fill was stored");
  }

  void boundHoldsWithoutThePipeline() throws SQLException {
    heading("5. The pipeline stops, and the bound holds");
    environment.stopPipeline();
    ChangeTiming change = changeAndWatch(5, 99);
    say(
        "With nothing to delete the entry, a price changed. max-staleness is %d ms.",
        BOUND.toMillis());
    say(
        "The last read of the old price began %d ms after the commit; then reads loaded the new"
            + " one.",
        change.lastOld().toMillis());
    environment.startPipeline();
    say("The pipeline is running again.");
  }

  void spikeIsSpread() {
    new HotKeyDemoStep(
            environment,
            clients.stream()
                .map(
                    client ->
                        client.cache("bestseller", Integer.class, Codec.string()).loadFrom(pool))
                .toList())
        .run();
  }

  @Override
  public void close() {
    clients.forEach(Freshet::close);
    pool.close();
  }

  /**
   * The timing of one price change, measured from its commit.
   *
   * @param lastOld when the last read that returned the old price began
   * @param untilNew when a read first returned the new price
   */
  private record ChangeTiming(Duration lastOld, Duration untilNew) {}

  private ChangeTiming changeAndWatch(int id, int price) throws SQLException {
    Stopwatch warming = Stopwatch.createStarted();
    while (products.read(id).source() == Source.LOADER) {
      DemoEnvironment.require(warming.elapsed().toSeconds() < 30, "the product was not cached");
    }
    setPrice(id, price);
    Stopwatch sinceCommit = Stopwatch.createStarted();
    Duration lastOld = Duration.ZERO;
    for (Duration began = lastOld;
        products.get(id).orElseThrow().price().intValue() != price;
        began = sinceCommit.elapsed()) {
      lastOld = began;
      DemoEnvironment.require(lastOld.compareTo(BOUND) <= 0, "a read was older than the bound");
      LockSupport.parkNanos(200_000);
    }
    return new ChangeTiming(lastOld, sinceCommit.elapsed());
  }

  /**
   * Waits until the invalidation has revoked the lease. The lease is stored in the entry's key, so
   * the revocation shows as that key disappearing.
   */
  private void awaitLeaseRevoked(int id) {
    for (RedisServer shard : environment.shards()) {
      shard.process().awaitUntil(() -> shard.call("KEYS", "shop:price-tag:*:" + id).isEmpty());
    }
  }

  private static FreshCache<Integer, String> priceTags(
      Freshet client, Loader<Integer, String> loader) {
    return client.cache("price-tag", Integer.class, Codec.json(String.class)).loadWith(loader);
  }

  private String price(int id) {
    return database.column("select price from product where product_id = " + id).get(0);
  }

  private void setPrice(int id, int price) throws SQLException {
    try (Connection connection = pool.getConnection();
        PreparedStatement update =
            connection.prepareStatement("update product set price = ? where product_id = ?")) {
      update.setInt(1, price);
      update.setInt(2, id);
      update.executeUpdate();
    }
  }
}
