package dev.freshet.client.internal.analysis;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Any text is analysed or refused. The timeout only catches an analysis that never ends. */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class AnalysisFuzzTest {
  private static final long SEED = Long.getLong("fuzz.seed", 1);
  private static final int TEXTS = Integer.getInteger("fuzz.texts", 30_000);
  private static final String CHARACTERS = "()[]{}'\"`\\$?@#-/*!:;,.=<|&e0x \n\0é\ud800";

  private final List<AnalysisFixture> fixtures =
      List.of(AnalysisFixture.postgres(), AnalysisFixture.mySql());

  @Test
  void mutatedAndRandomTextsEndWithoutAFault() {
    List<List<String>> samples =
        Stream.of(
                NarrowingTest.everywhere(),
                NarrowingTest.onPostgres(),
                NarrowingTest.onMySql(),
                ClassificationTest.everywhere(),
                GeneratedStatementsTest.onPostgres(),
                GeneratedStatementsTest.onMySql())
            .flatMap(table -> table)
            .map(row -> List.of(row[0].split("(?<=[ (),.])|(?=[(),.])")))
            .toList();
    Random random = new Random(SEED);
    int analysed = 0;
    for (int i = 0; i < TEXTS; i++) {
      List<String> pieces = new ArrayList<>(samples.get(random.nextInt(samples.size())));
      for (int edits = i % 10 == 0 ? 40 : 1 + random.nextInt(2); edits > 0; edits--) {
        List<String> donor = samples.get(random.nextInt(samples.size()));
        int from = random.nextInt(donor.size());
        int at = random.nextInt(pieces.size());
        switch (random.nextInt(4)) {
          case 0 -> pieces.set(at, "");
          case 1 -> pieces.set(at, donor.get(from));
          case 2 -> pieces.add(at, "" + CHARACTERS.charAt(random.nextInt(CHARACTERS.length())));
          default -> pieces.addAll(at, donor.subList(from, Math.min(donor.size(), from + 6)));
        }
      }
      analysed += analyze(String.join("", pieces));
    }
    assertThat(analysed).as("texts that still parse").isGreaterThan(TEXTS / 20);
  }

  @Test
  void deepAndHugeTextsEndWithoutAFault() {
    List<List<String>> shapes =
        List.of(
            List.of("select ", "(", "1", ")"),
            List.of("", "(", "select 1", ")"),
            List.of("select ", "(select ", "1", ")"),
            List.of("select * from ", "(", "pets", ")"),
            List.of("select * from ", "(select * from ", "pets", ") x"),
            List.of("", "with a as (", "select 1", ") select 1"),
            List.of("select ", "case when ", "1", " then 1 end"),
            List.of("select ", "not ", "1", ""),
            List.of("select ", "- ", "1", "::int"),
            List.of("select ", "{fn abs(", "1", ")}"),
            List.of("select array", "[", "1", "]"),
            List.of("select ", "interval ", "1", " day"),
            List.of("select ", "/*", "1", "*/"),
            List.of("select 1", "+-", "1", "+1"),
            List.of("select $a$", "$a", "", ""),
            List.of("select 1 from pets", "", "", " join pets using (id)"),
            List.of("select 1 from pets where id = 1", "", "", " or id = 2 and type_id = id"),
            List.of("select 1 from pets where id in (", "1,", "2)", ""),
            List.of("select 1 from cats", "", "", " union select 1 from cats"));
    for (List<String> shape : shapes) {
      for (int times : new int[] {45, 99, 250, 5_000, 100_000}) {
        analyze(
            shape.get(0) + shape.get(1).repeat(times) + shape.get(2) + shape.get(3).repeat(times));
      }
    }
  }

  @Test
  void aLongChainOfJoinsStillCoversItsTable() {
    String joins =
        IntStream.range(1, 250)
            .mapToObj(i -> " join pets p%d on p%d.id = p%d.id".formatted(i, i, i - 1))
            .collect(joining());
    String sql = "select 1 from pets p0" + joins + " where p249.id = 1";
    assertThat(fixtures.get(0).analyze(sql).split(" "))
        .isSubsetOf("pets", "pets.id=1")
        .isNotEmpty();
  }

  /** Returns in how many dialects the text could be analysed. */
  private int analyze(String sql) {
    int analysed = 0;
    for (AnalysisFixture fixture : fixtures) {
      analysed +=
          fixture.analyze(sql, GeneratedStatementsTest.ones(sql)).contains("UNANALYSABLE") ? 0 : 1;
      assertThat(fixture.findings)
          .as(() -> sql.substring(0, Math.min(sql.length(), 500)))
          .noneMatch(finding -> finding.detail().contains("fault"));
    }
    return analysed;
  }
}
