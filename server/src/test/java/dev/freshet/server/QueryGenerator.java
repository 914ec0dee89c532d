package dev.freshet.server;

import static java.util.stream.Collectors.joining;

import dev.freshet.sandbox.DatabaseEngine;
import dev.freshet.server.GeneratedConstants.GeneratedQuery;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Writes one random query of the {@link GeneratedTables}, which the server may reject. Every query
 * and subquery gives the whole numbers {@code id}, {@code p}, {@code n} and {@code v}, so its rows
 * are the same under any plan. Its {@code v} sums the versions of all the rows that were joined.
 */
final class QueryGenerator {
  private static final List<String> NUMBERS = List.of("id", "id", "p", "p", "p", "n");
  private static final List<String> OTHERS =
      List.of("word", "word", "word", "code", "amount", "label", "born");

  private final Random random;
  private final DatabaseEngine engine;
  private final boolean postgres;
  private final List<String> views;
  private final GeneratedConstants constants;
  private Set<String> commonTables = Set.of();

  /** An item of a FROM clause; {@code table} is empty unless it has all the tables' columns. */
  private record Source(String alias, String table) {}

  /** A part of a FROM clause; {@code merged} is the column of its last USING, or empty. */
  private record Joined(String sql, List<Source> sources, String merged) {}

  QueryGenerator(Random random, DatabaseEngine engine, List<String> views, boolean mayBind) {
    this.random = random;
    this.engine = engine;
    this.postgres = engine == DatabaseEngine.POSTGRESQL;
    this.views = views;
    this.constants = new GeneratedConstants(random, postgres, mayBind);
  }

  GeneratedQuery generate(int depth) {
    return constants.finish(query(depth, List.of()));
  }

  private String query(int depth, List<Source> outer) {
    if (depth > 0 && chance(12)) {
      return with(depth, outer);
    } else if (depth > 0 && chance(10)) {
      return "(%s) %s (%s)"
          .formatted(
              select(depth - 1, outer),
              pick(List.of("union", "union all", "except", "intersect")),
              select(depth - 1, outer));
    }
    return select(depth, outer);
  }

  /** The name is usually a table's, which the definition itself may still read. */
  private String with(int depth, List<Source> outer) {
    Set<String> around = commonTables;
    boolean recursive = chance(20);
    String name = recursive || chance(25) ? "w" : pick(GeneratedTables.TABLES);
    String definition = select(depth - 1, List.of());
    if (recursive) {
      definition =
          "select * from (%s) r union select t.id, t.p, t.n, t.v from w join %s t on t.p = w.id"
              .formatted(definition, pick(GeneratedTables.TABLES));
    }
    commonTables = new HashSet<>(around);
    commonTables.add(name);
    String body = select(depth - 1, outer);
    commonTables = around;
    return "with %s%s as (%s) %s".formatted(recursive ? "recursive " : "", name, definition, body);
  }

  private String select(int depth, List<Source> outer) {
    List<String> aliases = new ArrayList<>(List.of("x", "y", "z", "q", "r", "s"));
    Collections.shuffle(aliases, random);
    Joined from = from(pick(List.of(1, 1, 2, 2, 2, 3, 3)), depth, outer, aliases);
    List<String> conditions = new ArrayList<>();
    if (!outer.isEmpty() && chance(75)) {
      conditions.add(equiJoin(pick(from.sources()), pick(outer)));
    }
    if (chance(conditions.isEmpty() ? 85 : 20)) {
      conditions.add(comparison(from));
    }
    if (chance(30)) {
      conditions.add(condition(from, depth, outer));
    }
    Collections.shuffle(conditions, random);
    String rest =
        " from "
            + from.sql()
            + (conditions.isEmpty() ? "" : " where " + String.join(" and ", conditions));
    String id = number(from);
    String version =
        from.sources().stream()
            .map(source -> "coalesce(" + source.alias() + ".v, 0)")
            .collect(joining(" + "));
    if (chance(12)) {
      return "select %s as id, max(%s) as p, count(*) as n, sum(%s) as v%s group by %1$s"
          .formatted(id, number(from), version, rest);
    }
    String n = chance(8) ? "count(*) over ()" : number(from);
    if (depth > 0 && chance(15)) {
      n = "(" + subquery("sum(v)", from, depth, outer) + ")";
    }
    return "select %s%s as id, %s as p, %s as n, %s as v%s%s"
        .formatted(
            chance(10) ? "distinct " : "",
            id,
            number(from),
            n,
            version,
            rest,
            chance(15) ? " order by 1, 2, 3, 4 limit " + (1 + random.nextInt(3)) : "");
  }

  /** MariaDB lets no derived table refer to an outer query. */
  private String subquery(String column, Joined from, int depth, List<Source> outer) {
    List<Source> visible = Stream.concat(from.sources().stream(), outer.stream()).toList();
    if (engine != DatabaseEngine.MARIADB && chance(40)) {
      return "select " + column + " from (" + query(depth - 1, visible) + ") sub";
    }
    List<String> aliases = new ArrayList<>(List.of("x", "y", "u", "k", "m"));
    Collections.shuffle(aliases, random);
    Joined inner = from(pick(List.of(1, 1, 2)), depth - 1, visible, aliases);
    Source first = pick(inner.sources());
    return "select %s from %s where %s%s"
        .formatted(
            column.replaceFirst("\\b(v|p)\\b", first.alias() + ".$1"),
            inner.sql(),
            chance(75) ? equiJoin(first, pick(visible)) : comparison(inner),
            chance(35) ? " and " + comparison(chance(50) ? inner : qualified(from)) : "");
  }

  private Joined from(int count, int depth, List<Source> outer, List<String> aliases) {
    if (count == 1) {
      return source(depth, outer, aliases.remove(0));
    }
    int rightCount = count > 2 && chance(30) ? 2 : 1;
    Joined left = from(count - rightCount, depth, outer, aliases);
    boolean lateral = rightCount == 1 && depth > 0 && engine != DatabaseEngine.MARIADB && chance(8);
    Joined right =
        lateral
            ? derived("lateral (" + query(depth - 1, left.sources()) + ")", aliases.remove(0))
            : from(rightCount, depth, outer, aliases);
    List<Source> both = Stream.concat(left.sources().stream(), right.sources().stream()).toList();
    String type =
        pick(
            lateral
                ? List.of("", "left ")
                : List.of("", "", "", "left ", "left ", "right ", postgres ? "full " : "left "));
    String rightSql = rightCount > 1 ? "(" + right.sql() + ")" : right.sql();
    String join = left.sql() + " " + type + "join " + rightSql;
    if (lateral) {
      return new Joined(join + " on true", both, "");
    } else if (count == 2 && chance(20)) {
      String column = pick(NUMBERS);
      return new Joined(join + " using (" + column + ")", both, column);
    } else if (count == 2 && chance(3)) {
      return new Joined(left.sql() + " natural " + type + "join " + rightSql, both, "id");
    } else if (chance(3)) {
      return new Joined(left.sql() + " cross join " + rightSql, both, "");
    }
    Joined all = new Joined("", both, "");
    String on = equiJoin(pick(left.sources()), pick(right.sources()));
    if (chance(35)) {
      on +=
          (chance(85) ? " and " : " or ")
              + (chance(70) ? comparison(all) : condition(all, 0, outer));
    }
    return new Joined(join + " on " + on, both, "");
  }

  private Joined source(int depth, List<Source> outer, String alias) {
    if (depth > 0 && chance(10)) {
      boolean correlated = engine != DatabaseEngine.MARIADB && chance(50);
      return derived("(" + query(depth - 1, correlated ? outer : List.of()) + ")", alias);
    } else if (!views.isEmpty() && chance(7)) {
      return derived(pick(views), alias);
    }
    String name =
        !commonTables.isEmpty() && chance(50)
            ? pick(commonTables.stream().sorted().toList())
            : pick(GeneratedTables.TABLES);
    return commonTables.contains(name)
        ? derived(name, alias)
        : new Joined(name + " " + alias, List.of(new Source(alias, name)), "");
  }

  private static Joined derived(String sql, String alias) {
    return new Joined(sql + " " + alias, List.of(new Source(alias, "")), "");
  }

  /** Keeps a comparison from using a name without a qualifier. */
  private static Joined qualified(Joined from) {
    List<Source> twice = new ArrayList<>(from.sources());
    twice.addAll(from.sources());
    return new Joined("", twice, "");
  }

  private String equiJoin(Source left, Source right) {
    boolean tables = !left.table().isEmpty() && !right.table().isEmpty();
    String column = tables && chance(25) ? pick(OTHERS) : pick(NUMBERS);
    String other = OTHERS.contains(column) ? column : pick(NUMBERS);
    if (tables && chance(8)) {
      boolean text = column.equals("word") || column.equals("code");
      other = text || !postgres ? pick(List.of("word", "code")) : "amount";
    }
    return left.alias() + "." + column + " = " + right.alias() + "." + other;
  }

  private String condition(Joined from, int depth, List<Source> outer) {
    return switch (random.nextInt(depth > 0 ? 9 : 5)) {
      case 0 -> "(" + comparison(from) + " or " + condition(from, depth, outer) + ")";
      case 1 -> comparison(from) + " or " + comparison(from);
      case 2 -> "not (" + condition(from, depth, outer) + ")";
      case 3 -> number(from) + pick(List.of(" is null", " is not null", " > 3", " <> 2"));
      case 4 -> equiJoin(pick(from.sources()), pick(from.sources()));
      case 5, 6 -> pick(List.of("", "not ")) + "exists (" + subquery("1", from, depth, outer) + ")";
      default ->
          number(from)
              + pick(List.of(" in (", " not in (", " = any (", " > all ("))
              + subquery("p", from, depth, outer)
              + ")";
    };
  }

  private String comparison(Joined from) {
    Source source = pick(from.sources());
    String column = !source.table().isEmpty() && chance(35) ? pick(OTHERS) : pick(NUMBERS);
    String name = source.alias() + "." + column;
    if (!from.merged().isEmpty() && chance(60)) {
      column = from.merged();
      name = column;
    } else if (!source.table().isEmpty() && chance(8)) {
      column = GeneratedTables.own(source.table());
      name = column;
    } else if (from.sources().size() == 1 && chance(30)) {
      name = column;
    }
    String value = constants.forColumn(column);
    String list = value + ", " + constants.forColumn(column);
    return switch (random.nextInt(24)) {
      case 0, 1, 2, 3 -> name + " in (" + list + ")";
      case 4 -> value + " = " + name;
      case 5 -> pick(List.of("not " + name + " = " + value, name + " not in (" + list + ")"));
      case 6 -> "(" + name + " = " + value + ") is " + pick(List.of("not true", "null"));
      case 7 -> name + (postgres ? " is not distinct from " : " <=> ") + value;
      case 8 ->
          "(%s, %s) in ((%s, %s), (%s, %s))"
              .formatted(
                  name,
                  number(from),
                  value,
                  constants.forColumn("id"),
                  constants.forColumn(column),
                  constants.forColumn("id"));
      case 9 -> "(" + value + " is null or " + name + " = " + value + ")";
      case 10 ->
          postgres
              ? number(from) + " = any(" + constants.array() + ")"
              : name + " = " + value + pick(List.of(" xor ", " || ", " && ")) + comparison(from);
      default -> name + " = " + value;
    };
  }

  private String number(Joined from) {
    return pick(from.sources()).alias() + "." + pick(NUMBERS);
  }

  private boolean chance(int percent) {
    return random.nextInt(100) < percent;
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
