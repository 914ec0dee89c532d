package dev.freshet.core.watch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.freshet.core.TextDigest;
import dev.freshet.core.key.KeyType;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.sql.CapturedOrigin;
import dev.freshet.core.sql.ConnectionOrigin;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * What clients must know of the database to turn SQL into {@link Tag}s. The cdc-consumer publishes
 * it, each beat names it by its {@link #digest}, and clients fetch it from Redis. It holds names
 * and definitions, and no row data. Instances are immutable. The layout is in docs/formats.md.
 *
 * <p>An entry lists each name that was looked up here for its load, found or not. The entry is
 * served only while the current catalog gives those names the same {@link #versionOf} (rule 11).
 */
public final class WatchCatalog {
  /** The limit on an encoded catalog, which must fit into one Kafka record. */
  public static final int MAX_BYTES = 768 << 10;

  /** The routine that stands for all casts which call one of the user's functions. */
  public static final String ANY_CAST = "::";

  /**
   * Like {@link #ANY_CAST}, for an implicit cast whose function is not immutable. Any statement may
   * call it.
   */
  public static final String IMPLICIT_CAST = "an implicit cast that is not immutable";

  private static final int MAX_DECODED_BYTES = 64 << 20;
  private static final int VERSION = 1;

  private final String database;
  private final Map<TableName, WatchedRelation> relations = new LinkedHashMap<>();
  private final Set<String> routines;
  private final Set<String> rowFunctions;
  private final Map<Long, Long> versions = new HashMap<>();
  private final long digest;

  /** Built at its first use. Threads may race to build it, and each result is the same. */
  private volatile @Nullable Map<Tag, TaggedRows> wideTags;

  /**
   * What a wide tag stands for.
   *
   * @param column empty for the whole relation
   */
  public record TaggedRows(TableName table, String column) {}

  /**
   * Describes a database.
   *
   * @param database on PostgreSQL, the database's name; empty on MySQL, whose schemas are databases
   * @param routines the names of the user's functions and operators that could be called in place
   *     of a built-in one of the same name
   * @param rowFunctions the names of the functions that PostgreSQL lets a query call as if they
   *     were columns
   */
  public WatchCatalog(
      String database,
      Collection<WatchedRelation> relations,
      Collection<String> routines,
      Collection<String> rowFunctions) {
    this.database = database;
    this.routines = new TreeSet<>(routines);
    this.rowFunctions = new TreeSet<>(rowFunctions);
    relations.stream()
        .sorted(Comparator.comparing(relation -> relation.name().quoted()))
        .forEach(relation -> this.relations.put(relation.name(), relation));
    relations.forEach(
        relation -> versions.merge(nameOf(relation.name()), hash(relation), Long::sum));
    routines.forEach(routine -> versions.merge(nameOfRoutine(routine), 1L, Long::sum));
    rowFunctions.forEach(function -> versions.merge(nameOfRoutine(function), 2L, Long::sum));
    this.digest = TextDigest.hash(database + new TreeMap<>(versions));
  }

  /** Returns the number by which an entry lists a relation's name. */
  public static long nameOf(TableName relation) {
    return TextDigest.hash(relation.quoted());
  }

  /** Returns the number by which an entry lists the name of a function or an operator. */
  public static long nameOfRoutine(String routine) {
    return TextDigest.hash("routine " + routine);
  }

  public String database() {
    return database;
  }

  public Optional<WatchedRelation> find(TableName name) {
    return Optional.ofNullable(relations.get(name));
  }

  public Collection<WatchedRelation> relations() {
    return Collections.unmodifiableCollection(relations.values());
  }

  public boolean hasRoutine(String name) {
    return routines.contains(name);
  }

  public boolean hasRowFunction(String name) {
    return rowFunctions.contains(name);
  }

  /** Returns what a table's, a view's or a column's tag stands for; empty for any other tag. */
  public Optional<TaggedRows> describe(Tag tag) {
    Map<Tag, TaggedRows> known = wideTags;
    if (known == null) {
      known = new HashMap<>();
      for (WatchedRelation relation : relations.values()) {
        TableName table = relation.name();
        known.put(Tag.ofTable(table), new TaggedRows(table, ""));
        for (WatchedColumn column : relation.columns()) {
          if (column.isTagged()) {
            known.put(Tag.ofColumn(table, column.name()), new TaggedRows(table, column.name()));
          }
        }
      }
      wideTags = known;
    }
    return Optional.ofNullable(known.get(tag));
  }

  /**
   * Returns a number that changes whenever any of these names gains, loses or changes a meaning.
   */
  public long versionOf(long[] names) {
    long version = 0;
    for (long name : names) {
      version = 31 * version + versions.getOrDefault(name, 0L);
    }
    return version;
  }

  /** Returns a number that changes with any part of the catalog. */
  public long digest() {
    return digest;
  }

  /**
   * Returns the origin with which beats list {@link Fingerprint#STAMPS}. In place of resolved
   * names, it has this catalog's digest.
   *
   * @param server {@link ConnectionOrigin#server} of the cdc-consumer's connection
   */
  public CapturedOrigin origin(String server) {
    return new CapturedOrigin(TextDigest.of(server), List.of(HexFormat.of().toHexDigits(digest)));
  }

  /** Returns the catalog's digest from the text of an {@link #origin}; empty if it has none. */
  public static OptionalLong digestIn(String origin) {
    int digits = origin.lastIndexOf(' ') + 1;
    try {
      return origin.startsWith("1 ") && origin.length() - digits == 16
          ? OptionalLong.of(HexFormat.fromHexDigitsToLong(origin, digits, origin.length()))
          : OptionalLong.empty();
    } catch (IllegalArgumentException damaged) {
      return OptionalLong.empty();
    }
  }

  /** Returns the stored form, which may be longer than {@link #MAX_BYTES}. */
  public byte[] encode() {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    bytes.write(VERSION);
    try (GZIPOutputStream out = new GZIPOutputStream(bytes)) {
      List<String> fields = new ArrayList<>(List.of(database));
      for (Set<String> names : List.of(routines, rowFunctions)) {
        fields.add("" + names.size());
        fields.addAll(names);
      }
      relations.values().forEach(relation -> fields.addAll(fieldsOf(relation)));
      out.write(String.join("\0", fields).getBytes(UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  /** Reads the stored form; empty if it is damaged or of a later version. */
  public static Optional<WatchCatalog> decode(byte[] stored) {
    if (stored.length == 0 || stored[0] != VERSION) {
      return Optional.empty();
    }
    try (GZIPInputStream in =
        new GZIPInputStream(new ByteArrayInputStream(stored, 1, stored.length - 1))) {
      Iterator<String> fields =
          List.of(new String(in.readNBytes(MAX_DECODED_BYTES), UTF_8).split("\0", -1)).iterator();
      String database = fields.next();
      List<String> routines = readList(fields, fields::next);
      List<String> rowFunctions = readList(fields, fields::next);
      List<WatchedRelation> relations = new ArrayList<>();
      while (fields.hasNext()) {
        relations.add(readRelation(fields));
      }
      return Optional.of(new WatchCatalog(database, relations, routines, rowFunctions));
    } catch (IOException | IllegalArgumentException | NoSuchElementException damaged) {
      return Optional.empty();
    }
  }

  private static long hash(WatchedRelation relation) {
    return TextDigest.hash(String.join("\0", fieldsOf(relation)));
  }

  /** A definition that holds a NUL is left out, because that character separates the fields. */
  private static List<String> fieldsOf(WatchedRelation relation) {
    List<String> fields =
        new ArrayList<>(
            List.of(
                requireNonNull(relation.name().schema()),
                relation.name().table(),
                relation.kind().name(),
                relation.state(),
                relation.definition().contains("\0") ? "" : relation.definition(),
                "" + relation.columns().size()));
    for (WatchedColumn column : relation.columns()) {
      fields.addAll(
          List.of(
              column.name(),
              column.type() == null ? "" : column.type().name(),
              column.collation(),
              column.tagging().name(),
              column.index().name()));
    }
    return fields;
  }

  private static WatchedRelation readRelation(Iterator<String> fields) {
    return new WatchedRelation(
        new TableName(fields.next(), fields.next()),
        WatchedRelation.RelationKind.valueOf(fields.next()),
        fields.next(),
        fields.next(),
        readList(fields, () -> readColumn(fields)));
  }

  private static WatchedColumn readColumn(Iterator<String> fields) {
    String name = fields.next();
    String type = fields.next();
    return new WatchedColumn(
        name,
        type.isEmpty() ? null : KeyType.valueOf(type),
        fields.next(),
        WatchedColumn.Tagging.valueOf(fields.next()),
        WatchedColumn.IndexKind.valueOf(fields.next()));
  }

  private static <T> List<T> readList(Iterator<String> fields, Supplier<T> item) {
    List<T> items = new ArrayList<>();
    for (int left = Integer.parseInt(fields.next()); left > 0; left--) {
      items.add(item.get());
    }
    return List.copyOf(items);
  }
}
