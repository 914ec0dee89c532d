package dev.freshet.faults;

import static java.util.concurrent.CompletableFuture.runAsync;
import static java.util.stream.Collectors.toSet;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.Uninterruptibles;
import com.zaxxer.hikari.HikariDataSource;
import dev.freshet.client.Freshet;
import dev.freshet.client.SkewedClient;
import dev.freshet.core.Time;
import dev.freshet.core.redis.Shards;
import dev.freshet.core.settings.Deployment;
import dev.freshet.core.settings.SettingsFile;
import dev.freshet.sandbox.Traffic;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A process that writes and reads until it is killed, and does what the {@link Board} asks. */
public final class Application {
  private static final int NEAR_READERS = 5;
  private static final int NEAR_READS_PER_TURN = 480;
  private static final int KEYS_PER_BULK_READ = 20;
  private static final int SWEEPERS = 4;

  private final int number;
  private final Board board;
  private final Items items;
  private final History history;
  private final Freshet client;
  private final Readers readers;
  private final Writers writers;

  private Application(Path folder, String url, int number) {
    this.number = number;
    this.board = new Board(folder);
    this.items = new Items(board);
    this.history = new History(folder, Readers.SUFFIX);
    Time time =
        new Time() {
          @Override
          public long now() {
            return System.currentTimeMillis() + board.get(Board.Cell.CLOCK_AHEAD_MILLIS, number);
          }
        };
    Deployment deployment = Deployment.read(SettingsFile.open(folder.resolve(Stage.SETTINGS)));
    this.client = SkewedClient.connect(deployment, time);
    Loaders loaders = new Loaders(url, board, number, history);
    this.readers =
        new Readers(
            client, loaders, new CacheAside(new Shards(deployment), loaders), history, time);
    HikariDataSource pool = new HikariDataSource();
    Loaders.configure(pool, url, 2);
    this.writers = new Writers(pool, new History(folder, Writers.SUFFIX));
  }

  /** Takes the run's folder, the database's URL, the application's number and a seed. */
  public static void main(String[] arguments) {
    try {
      new Application(Path.of(arguments[0]), arguments[1], Integer.parseInt(arguments[2]))
          .run(new Random(Long.parseLong(arguments[3])));
    } catch (RuntimeException e) {
      System.err.println(Throwables.getStackTraceAsString(e));
      System.exit(1);
    }
  }

  private void run(Random seeds) {
    Supplier<List<Random>> one = () -> List.of(new Random(seeds.nextLong()));
    List<Traffic> traffic =
        List.of(
            new Traffic(6, one.get(), this::write),
            new Traffic(6, one.get(), this::write),
            new Traffic(
                8 * NEAR_READERS,
                IntStream.range(0, NEAR_READERS).boxed().toList(),
                this::readNear),
            new Traffic(70, one.get(), this::readSpread),
            new Traffic(
                35, one.get(), random -> readers.read(Event.Cache.OWN, items.any(random, 0.4))),
            new Traffic(2, one.get(), this::readInBulk),
            new Traffic(15, one.get(), random -> readers.readAside(items.any(random, 0.3))),
            new Traffic(2, one.get(), random -> reportClock()));
    System.out.println("Ready");
    while (true) {
      traffic.forEach(Traffic::requireAlive);
      long caughtUpTo = board.get(Board.Cell.SWEEP, number);
      if (caughtUpTo != board.get(Board.Cell.SWEPT, number)) {
        sweep(caughtUpTo);
      }
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(20));
    }
  }

  private void write(Random random) {
    boolean inserts = random.nextInt(10) == 0;
    int key = inserts ? items.nextToInsert() : items.any(random, 0.1);
    if (inserts) {
      writers.insert(key);
    } else {
      writers.update(key);
    }
    if (inserts && key % 3 == 0 && key - 5 >= Items.ROWS) {
      key -= 5;
      writers.delete(key);
    }
    if (random.nextBoolean()) {
      readers.readFresh(anyCache(random), key);
    }
  }

  /** Each reader has keys of its own, so that one miss does not hold them all up. */
  private void readNear(int reader) {
    for (int i = 0; i < NEAR_READS_PER_TURN; i++) {
      readers.read(Event.Cache.NEAR, (reader + i * NEAR_READERS) % Items.ROWS);
    }
  }

  private void readSpread(Random random) {
    readers.read(
        Event.Cache.SPREAD,
        random.nextInt(5) == 0 ? items.nearTheLast(random) : items.any(random, 0.6));
  }

  private void readInBulk(Random random) {
    Stream<Integer> keys =
        Stream.generate(
            () -> random.nextInt(5) == 0 ? items.nearTheLast(random) : items.any(random, 0));
    readers.readAll(anyCache(random), keys.limit(KEYS_PER_BULK_READ).collect(toSet()));
  }

  private void reportClock() {
    board.set(
        Board.Cell.CLOCK_REPORTED,
        number,
        client.problems().stream().anyMatch(problem -> problem.contains("clock")) ? 1 : 0);
  }

  /** Each application reads its own near cache, and its share of the other entries. */
  private void sweep(long caughtUpTo) {
    int probe = (int) board.get(Board.Cell.PROBE, number);
    IntStream.range(0, SWEEPERS)
        .mapToObj(
            sweeper ->
                runAsync(() -> sweep(sweeper, probe, caughtUpTo), work -> new Thread(work).start()))
        .toList()
        .forEach(CompletableFuture::join);
    history.flush();
    board.set(Board.Cell.SWEPT, number, caughtUpTo);
  }

  private void sweep(int sweeper, int probe, long caughtUpTo) {
    readers.read(Event.Cache.OWN, probe);
    for (int key : items.inUse().filter(each -> each % SWEEPERS == sweeper).toArray()) {
      for (Event.Cache cache : Event.Cache.ofFreshet()) {
        if (cache == Event.Cache.NEAR || sweeper % Board.APPLICATIONS == number) {
          readers.sweep(cache, key, caughtUpTo);
        }
      }
    }
  }

  private static Event.Cache anyCache(Random random) {
    return Event.Cache.ofFreshet().get(random.nextInt(Event.Cache.ofFreshet().size()));
  }
}
