package dev.freshet.core.settings;

import java.util.List;
import java.util.OptionalDouble;

/**
 * One entry of the {@code caches} section.
 *
 * @param key the names of the key's parts; empty if they are those of the table's primary key
 * @param bloom the false-positive rate of its filter; empty if it has none
 */
public record CacheSettings(
    String name,
    Origin origin,
    List<String> key,
    List<Dependency> dependencies,
    OptionalDouble bloom,
    Tuning tuning) {

  static CacheSettings read(String name, Setting section) {
    if (!name.matches("[\\p{L}\\p{N}_][\\p{L}\\p{N}_.-]{0,99}")) {
      throw section.problem("a cache's name is at most 100 letters, digits, dots, - and _");
    }
    section.allowing(
        "table",
        "query",
        "key",
        "depends-on",
        "or-flush",
        "max-staleness",
        "clock-skew",
        "ttl",
        "absent-ttl",
        "jitter",
        "beta",
        "load-timeout",
        "max-loads",
        "when-behind",
        "near",
        "near-size",
        "hot-above",
        "compress-above",
        "on-change",
        "bloom",
        "warm");
    return section.get("table").isPresent()
        ? readTable(name, section)
        : readDependencies(name, section);
  }

  /** Returns a cache of a table's rows by primary key, with every default. */
  public static CacheSettings ofTable(TableName table) {
    Dependency own = new Dependency(table, new Dependency.PrimaryKey(), false);
    return new CacheSettings(
        table.table(),
        new Origin.Row(table),
        List.of(),
        List.of(own),
        OptionalDouble.empty(),
        Tuning.DEFAULTS);
  }

  /** Returns the name of this definition of the cache. */
  public Fingerprint fingerprint() {
    return Fingerprint.of(this);
  }

  private static CacheSettings readTable(String name, Setting section) {
    for (String other : List.of("query", "depends-on")) {
      if (section.get(other).isPresent()) {
        throw section
            .get(other)
            .problem("cannot be combined with `table`, which caches one row of one table");
      }
    }
    Dependency own = Dependency.read(section, new Dependency.PrimaryKey());
    List<String> key =
        own.key() instanceof Dependency.Columns columns ? columns.names() : List.of();
    return new CacheSettings(
        name, new Origin.Row(own.table()), key, List.of(own), bloom(section), Tuning.read(section));
  }

  private static CacheSettings readDependencies(String name, Setting section) {
    if (section.get("depends-on").items().isEmpty()) {
      throw section.problem(
          "needs `table`, or `depends-on` with every table that its values are read from");
    }
    if (section.get("or-flush").isPresent()) {
      throw section.get("or-flush").problem("belongs on an item of `depends-on`");
    }
    if (bloom(section).isPresent()) {
      throw section
          .get("bloom")
          .problem("needs a `table` cache: only there does a missing row mean a missing value");
    }
    List<String> key = Dependency.names(section.get("key"));
    List<Dependency> dependencies =
        section.get("depends-on").items().stream().map(item -> Dependency.read(item, key)).toList();
    Origin origin =
        section.get("query").<Origin>orElse(query -> rows(query, key), new Origin.Application());
    return new CacheSettings(
        name, origin, key, dependencies, OptionalDouble.empty(), Tuning.read(section));
  }

  private static OptionalDouble bloom(Setting section) {
    return section.get("bloom").orElse(Scalars::falsePositives, OptionalDouble.empty());
  }

  private static Origin.Rows rows(Setting setting, List<String> key) {
    Query query = setting.parse(Query::parse);
    for (String parameter : query.parameters()) {
      if (!key.contains(parameter)) {
        throw setting.problem(
            ":" + parameter + " is not part of the key. " + Spelling.suggest(parameter, key));
      }
    }
    for (String part : key) {
      if (!query.parameters().contains(part)) {
        throw setting.problem("does not use :" + part + ", which is part of the key");
      }
    }
    return new Origin.Rows(query);
  }
}
