package dev.freshet.core.settings;

import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.Stream;

/**
 * One entry of the {@code caches} section, or an {@link EvictRule} in the same form.
 *
 * @param key the names of the key's parts; empty for a cache of a single value, or {@linkplain
 *     #isByPrimaryKey for the primary key}
 * @param vary the names of the arguments that are not columns
 * @param folded the parts of the key whose case is ignored, if they are text
 * @param bloom the false-positive rate of the cache's Bloom filter; empty if there is no filter
 * @param version empty if none is given
 */
public record CacheSettings(
    String name,
    CacheSource source,
    List<String> key,
    List<String> vary,
    List<String> folded,
    List<TableDependency> dependencies,
    OptionalDouble bloom,
    String version,
    CacheTuning tuning) {

  static final String NAME_RULE = "a cache's name is at most 100 letters, digits, dots, - and _";

  /** Returns a cache of a table's rows by primary key, with every default. */
  public static CacheSettings ofTable(TableName table) {
    TableDependency own =
        new TableDependency(table, new TableDependency.PrimaryKey(), List.of(), false);
    return plain(table.table(), new CacheSource.TableRow(table), List.of(), own);
  }

  /**
   * Returns an observed cache with every default.
   *
   * @throws InvalidSettingsException if no cache can have this name
   */
  public static CacheSettings observed(String name) {
    if (!isValidName(name)) {
      throw new InvalidSettingsException("'" + name + "': " + NAME_RULE);
    }
    return observed(name, "", CacheTuning.DEFAULTS);
  }

  static CacheSettings observed(String name, String version, CacheTuning tuning) {
    return new CacheSettings(
        name,
        new CacheSource.ObservedLoader(),
        List.of(),
        List.of(),
        List.of(),
        List.of(),
        OptionalDouble.empty(),
        version,
        tuning);
  }

  /** Whether a cache can have this name. */
  public static boolean isValidName(String name) {
    return name.matches("[\\p{L}\\p{N}_][\\p{L}\\p{N}_.-]{0,99}");
  }

  static CacheSettings plain(
      String name, CacheSource cacheSource, List<String> key, TableDependency only) {
    return new CacheSettings(
        name,
        cacheSource,
        key,
        List.of(),
        List.of(),
        List.of(only),
        OptionalDouble.empty(),
        "",
        CacheTuning.DEFAULTS);
  }

  /** Computes the fingerprint of this definition of the cache. */
  public Fingerprint fingerprint() {
    return Fingerprint.of(this);
  }

  /** Whether the cache declares no dependencies, so that they come from its loads' SQL. */
  public boolean isObserved() {
    return source instanceof CacheSource.ObservedLoader;
  }

  /**
   * Returns the fingerprint under which marks list the cache. Marks list no observed cache, so its
   * entries are judged by what a mark says of the stamps.
   */
  public Fingerprint listedAs() {
    return isObserved() ? Fingerprint.STAMPS : fingerprint();
  }

  /** Whether only the application can load the cache's values. */
  public boolean isLoadedByApplication() {
    return isObserved() || source instanceof CacheSource.ApplicationLoader;
  }

  /** Whether the key is the table's primary key, whose columns only the database knows. */
  public boolean isByPrimaryKey() {
    return source instanceof CacheSource.TableRow && key.isEmpty();
  }

  /**
   * Returns the names of all values that a reader passes: the key's parts, and then {@code vary}.
   */
  public List<String> arguments() {
    return Stream.concat(key.stream(), vary.stream()).toList();
  }

  /**
   * True if one key may have several entries: one for each combination of {@code vary} arguments,
   * or for each spelling of a folded part.
   */
  public boolean hasVariants() {
    return !vary.isEmpty() || !folded.isEmpty();
  }
}
