package dev.freshet.demo;

import static dev.freshet.demo.DemoPrinter.heading;
import static dev.freshet.demo.DemoPrinter.say;

import com.google.common.base.Stopwatch;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Source;
import dev.freshet.sandbox.Database;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/** Shows that Freshet finds a page's tables by itself, and invalidates the page by their rows. */
record ObservedPageDemoStep(
    DemoEnvironment environment, Database database, FreshCache<Integer, String> pages) {
  private static final int PRODUCTS = 100;

  /** A product of the category that is renamed. */
  private static final int LAMP = 1;

  void run() {
    heading("1. A page is cached with no declaration");
    say("The settings have `watch: all`, and do not name the cache. Its loader is plain JDBC:");
    ProductPages.QUERY.lines().forEach(line -> say("  %s", line));
    await(() -> readAllPages().isEmpty(), "the pages were not cached");
    say("All %d pages are now hits, such as \"%s\".", PRODUCTS, pages.get(LAMP).orElseThrow());

    database.execute("update category set name = 'Lighting' where name = 'Lamp'");
    say("Plain SQL renames the category Lamp to Lighting.");
    showWhenItSays("is a miss", "explain", ProductPages.CACHE, "" + LAMP);

    List<String> loaded = readAllPages();
    say(
        "The %d pages that show it were loaded again; the other %d stayed hits.",
        loaded.size(), PRODUCTS - loaded.size());
    DemoEnvironment.require(
        loaded.size() == PRODUCTS / 5
            && loaded.stream().allMatch(page -> page.startsWith("Lighting")),
        "the change did not invalidate exactly the pages that read it");
    showWhenItSays(loaded.size() + " by ", "explain", ProductPages.CACHE);
  }

  /** Reads every page, and returns those that had to be loaded. */
  private List<String> readAllPages() {
    return IntStream.rangeClosed(1, PRODUCTS)
        .mapToObj(pages::read)
        .filter(read -> read.source() == Source.LOADER)
        .map(read -> read.value().orElseThrow())
        .toList();
  }

  /** A change takes some milliseconds to reach Redis, and a client's report up to a second. */
  private void showWhenItSays(String text, String... command) {
    String typed = "freshet " + String.join(" ", command);
    await(() -> environment.outputOf(command).contains(text), "`" + typed + "` lacks: " + text);
    say("$ %s", typed);
    environment
        .outputOf(command)
        .lines()
        .filter(line -> !line.isEmpty())
        .forEach(line -> say("  %s", line));
  }

  private static void await(BooleanSupplier condition, String failureMessage) {
    Stopwatch waited = Stopwatch.createStarted();
    while (!condition.getAsBoolean()) {
      DemoEnvironment.require(waited.elapsed().toSeconds() < 30, failureMessage);
      LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
    }
  }
}
