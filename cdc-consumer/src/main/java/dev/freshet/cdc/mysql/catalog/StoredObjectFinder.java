package dev.freshet.cdc.mysql.catalog;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import com.google.common.base.CharMatcher;
import com.google.common.base.Strings;
import dev.freshet.cdc.check.SqlNameTokenizer;
import dev.freshet.cdc.database.SqlConnection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Finds the views and routines that some SQL texts may use, at any depth, by treating every word as
 * a possible name.
 */
public final class StoredObjectFinder {
  private static final String VIEWS =
      "select 'VIEW', table_schema, table_name, view_definition, '' from information_schema.views"
          + " where lower(table_schema) in (%1$s) and lower(table_name) in (%1$s)";
  private static final String ROUTINES =
      "select routine_type, routine_schema, routine_name, routine_definition,"
          + " unix_timestamp(last_altered) from information_schema.routines where"
          + " lower(routine_schema) in (%1$s) and lower(routine_name) in (%1$s)";

  /**
   * Matches the characters that a name can have. The catalog refuses a query for a name with a
   * character outside the Basic Multilingual Plane.
   */
  private static final CharMatcher IN_NAMES = CharMatcher.inRange('\ud800', '\udfff').negate();

  /**
   * A view or a routine.
   *
   * @param definition empty if Freshet's user may not see the definition
   * @param altered for a routine, when it was last defined
   */
  record StoredObject(String kind, String schema, String name, String definition, String altered) {
    boolean isView() {
      return kind.equals("VIEW");
    }

    /** Returns a text that changes with the object. Its digest is part of a checkpoint. */
    String version() {
      return String.join(" ", kind, schema, name, altered, definition);
    }
  }

  private final String database;
  private final Set<StoredObject> all = new HashSet<>();

  private StoredObjectFinder(String database) {
    this.database = database;
  }

  /**
   * Reads the objects that the texts may use. This takes two queries for each level of nesting,
   * however many texts there are.
   */
  public static StoredObjectFinder read(SqlConnection sql, String database, List<String> texts)
      throws SQLException {
    StoredObjectFinder objects = new StoredObjectFinder(database);
    for (boolean more = !texts.isEmpty(); more; ) {
      List<String> words = List.copyOf(objects.wordsOf(texts, objects.all));
      String list = String.join(", ", Collections.nCopies(words.size(), "?"));
      List<StoredObject> found = new ArrayList<>();
      for (String query : List.of(VIEWS, ROUTINES)) {
        found.addAll(
            sql.list(
                query.formatted(list),
                row ->
                    new StoredObject(
                        row.getString(1),
                        row.getString(2),
                        row.getString(3),
                        Strings.nullToEmpty(row.getString(4)),
                        row.getString(5)),
                Stream.concat(words.stream(), words.stream()).toArray()));
      }
      more = objects.all.addAll(found);
    }
    return objects;
  }

  /** Returns the objects that any of the given texts may use, in a fixed order. */
  Set<StoredObject> usedBy(List<String> texts) {
    Set<StoredObject> used = new TreeSet<>(Comparator.comparing(StoredObject::version));
    for (boolean more = !all.isEmpty(); more; ) {
      Set<String> words = wordsOf(texts, used);
      more =
          used.addAll(
              all.stream()
                  .filter(
                      each ->
                          words.contains(lower(each.schema()))
                              && words.contains(lower(each.name())))
                  .toList());
    }
    return used;
  }

  static String versionOf(Set<StoredObject> objects) {
    return objects.stream().map(StoredObject::version).collect(joining("\n"));
  }

  private Set<String> wordsOf(List<String> texts, Collection<StoredObject> objects) {
    return Stream.concat(
            Stream.of(database),
            Stream.concat(texts.stream(), objects.stream().map(StoredObject::definition))
                .flatMap(text -> SqlNameTokenizer.of(text).stream()))
        .filter(IN_NAMES::matchesAllOf)
        .map(StoredObjectFinder::lower)
        .collect(toSet());
  }

  private static String lower(String name) {
    return name.toLowerCase(Locale.ROOT);
  }
}
