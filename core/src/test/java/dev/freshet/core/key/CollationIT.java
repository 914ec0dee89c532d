package dev.freshet.core.key;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.freshet.sandbox.DatabaseEngine;
import dev.freshet.sandbox.Sandbox;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class CollationIT {
  /** Every known character, and every pair within the scripts whose letters may contract. */
  private static final List<String> TEXTS = texts();

  @Test
  void namesAreAStoredFormat() {
    assertThat(Stream.of("José", "JOSE ", "jose\u0301").map(KeyType.UCA_TEXT::canonical))
        .containsOnly("\0jose");
    assertThat(
            Stream.of(KeyType.UCA_TEXT, KeyType.GENERAL_TEXT, KeyType.SWEDISH_TEXT)
                .map(type -> type.canonical("Süße Æ")))
        .containsExactly("\0susse ae", "\0suse æ", "\0syße \\");
    assertThat(KeyType.UCA_TEXT.canonical("a😀")).isEqualTo("\0\0");
  }

  @ParameterizedTest
  @EnumSource(names = {"MYSQL", "MARIADB"})
  @Tag("thorough")
  void textsThatAServerTakesForEqualHaveOneName(DatabaseEngine engine) throws SQLException {
    assumeTrue(engine.isAvailable());
    try (Sandbox sandbox = new Sandbox();
        Connection connection = sandbox.mySql(engine).createDatabase("weights").connect();
        Statement sql = connection.createStatement()) {
      sql.execute("create table t (s varchar(2) character set utf8mb4)");
      sql.execute(
          TEXTS.stream()
              .map(text -> "(x'" + HexFormat.of().formatHex(text.getBytes(UTF_8)) + "')")
              .collect(joining(",", "insert into t values ", "")));
      Map<String, KeyType> collations = new TreeMap<>();
      ResultSet all =
          sql.executeQuery(
              engine == DatabaseEngine.MYSQL
                  ? "select collation_name from information_schema.collations"
                  : "select full_collation_name from"
                      + " information_schema.collation_character_set_applicability");
      while (all.next()) {
        String name = all.getString(1);
        CollationFolder.typeOf(name).ifPresent(type -> collations.put(name, type));
      }

      assertThat(collations)
          .containsKeys("utf8mb3_general_ci", "utf8mb4_general_ci", "latin1_swedish_ci");
      SoftAssertions.assertSoftly(
          softly ->
              collations.forEach(
                  (name, type) ->
                      softly.assertThat(conflicts(weights(sql, name), type)).as(name).isEmpty()));
    }
  }

  /** Returns the weight of each text that the collation's character set can hold. */
  private static Map<String, String> weights(Statement sql, String collation) {
    String text = "convert(s using " + collation.substring(0, collation.indexOf('_')) + ")";
    Map<String, String> weights = new LinkedHashMap<>();
    try (ResultSet rows =
        sql.executeQuery(
            "select s, hex(weight_string(%1$s collate %2$s)) from t where hex(convert(%1$s using utf8mb4)) = hex(s)"
                .formatted(text, collation))) {
      while (rows.next()) {
        weights.put(rows.getString(1), rows.getString(2));
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
    return weights;
  }

  /**
   * A text must have the name of any other of its weight, and of any two whose weights add up to
   * it.
   */
  private static List<String> conflicts(Map<String, String> weights, KeyType type) {
    Map<String, String> byWeight = new HashMap<>(Map.of("", ""));
    weights.forEach((text, weight) -> byWeight.putIfAbsent(weight, text));
    List<String> conflicts = new ArrayList<>();
    weights.forEach(
        (text, weight) -> {
          for (String equal : spellings(weight, byWeight)) {
            if (!type.canonical(text + "x").equals(type.canonical(equal + "x"))) {
              conflicts.add(
                  text.codePoints().mapToObj(Integer::toHexString).toList()
                      + " "
                      + text
                      + " = "
                      + equal);
            }
          }
        });
    return conflicts;
  }

  private static List<String> spellings(String weight, Map<String, String> byWeight) {
    List<String> spellings = new ArrayList<>(weight.isEmpty() ? List.of("") : List.of());
    for (int cut = 2; cut <= weight.length(); cut += 2) {
      String first = byWeight.get(weight.substring(0, cut));
      if (first != null) {
        spellings(weight.substring(cut), byWeight).forEach(rest -> spellings.add(first + rest));
      }
    }
    return spellings;
  }

  private static List<String> texts() {
    List<String> texts = new ArrayList<>(known(0, 0xD7FF));
    texts.addAll(known(0xE000, 0xFFFF));
    for (List<String> script :
        List.of(known(0x600, 0x6FF), known(0x900, 0x97F), known(0xE00, 0xE7F))) {
      script.forEach(first -> script.forEach(second -> texts.add(first + second)));
    }
    known(0x400, 0x4FF)
        .forEach(letter -> known(0x300, 0x30F).forEach(mark -> texts.add(letter + mark)));
    texts.addAll(List.of("l·", "L·"));
    return texts;
  }

  private static List<String> known(int first, int last) {
    return IntStream.rangeClosed(first, last)
        .mapToObj(Character::toString)
        .filter(text -> !KeyType.UCA_TEXT.canonical(text).equals(CollationFolder.UNKNOWN))
        .toList();
  }
}
