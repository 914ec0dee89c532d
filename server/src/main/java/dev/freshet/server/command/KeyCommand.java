package dev.freshet.server.command;

import dev.freshet.client.CacheBuilder;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.server.wiring.LoadableCaches;
import dev.freshet.server.wiring.ServerSettings;
import java.util.ArrayList;
import java.util.List;
import org.postgresql.ds.PGSimpleDataSource;
import picocli.CommandLine.Parameters;

/** A command about one entry, which it reaches through the client as an application would. */
abstract class KeyCommand extends ReportingCommand {
  @Parameters(index = "0", paramLabel = "CACHE", description = "The cache's name.")
  String cache = "";

  @Parameters(
      index = "1..*",
      arity = "0..*",
      paramLabel = "KEY",
      description =
          "The key's values, in the order of its columns; for `get`, then those of `vary`.")
  List<String> key = new ArrayList<>();

  /** Thrown on a miss in a cache that only the application can load. */
  static final class NotCachedException extends Exception {
    private static final long serialVersionUID = 1L;

    NotCachedException() {
      super("the key is not cached, and only the application can load it");
    }
  }

  /** Opens the cache. The database is contacted only if a load needs it. */
  final FreshCache<List<String>, String> open(
      Freshet freshet, ServerSettings settings, boolean loads) {
    CacheBuilder<List<String>, String> builder = LoadableCaches.asText(freshet, cache);
    if (settings.deployment().cache(cache).isLoadedByApplication()) {
      return builder.loadWith(
          missing -> {
            throw new NotCachedException();
          });
    }
    return builder.loadFrom(loads ? settings.connector().dataSource() : new PGSimpleDataSource());
  }
}
