package dev.freshet.client.internal.analysis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.core.key.KeyShape;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.SettingNodeConverter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DeclarationCoverageTest {
  private static final Map<String, Object> OWNERS = Map.of("table", "owners", "key", List.of("id"));
  private static final Map<String, Object> PETS =
      Map.of("table", "pets", "key", List.of("owner_id"));
  private static final String PAGE =
      "select * from owners o left join pets p on p.owner_id = o.id where o.id = ?";

  private AnalysisFixture fixture = AnalysisFixture.postgres();

  @Test
  void coversTablesThatAreTiedToTheKey_withOrWithoutACatalog() {
    declare("id:INTEGER", List.of(List.of(1), List.of(2)), OWNERS, PETS);
    for (int i = 0; i < 2; i++) {
      assertThat(fixture.analyze(PAGE, 1)).isEmpty();
      assertThat(fixture.findingTexts())
          .containsExactly("DECLARED public.owners ", "DECLARED public.pets ");
      assertThat(fixture.analyze("select * from pets where owner_id in (2, 1)")).isEmpty();
      fixture.catalog = null;
    }
  }

  @Test
  void takesTagsForWhatIsNotCovered() {
    declare("id:INTEGER", List.of(List.of(1)), OWNERS);
    assertThat(fixture.analyze(PAGE, 1)).isEqualTo("TABLE_NOT_DECLARED pets.owner_id=1");
    assertThat(fixture.analyze("select * from owners where id in (1, 2)"))
        .isEqualTo("KEY_NOT_TIED owners.id=1 owners.id=2");
    assertThat(fixture.analyze("select * from owners where id >= 1"))
        .isEqualTo("KEY_NOT_TIED owners");
    fixture.catalog = null;
    assertThat(fixture.analyze(PAGE, 1)).isEqualTo("TABLE_NOT_DECLARED UNWATCHED_TABLE");
  }

  @Test
  void coversAnyRowsOfATableWithoutAKeyOrWithVia() {
    declare(
        "id:INTEGER",
        List.of(List.of(1)),
        Map.of("table", "types"),
        Map.of("table", "secrets"),
        Map.of("table", "visits", "via", "select owner_id from pets where id = :pet_id"));
    assertThat(fixture.analyze("select * from types, visits")).isEmpty();
    assertThat(fixture.analyze("select * from secrets")).isEqualTo("ROW_SECURITY");
  }

  @Test
  void needsWholeKeysAmongThoseLoaded() {
    declare(
        "a:INTEGER,b:INTEGER",
        List.of(List.of(1, 2), List.of(3, 7)),
        Map.of("table", "pets", "key", List.of("owner_id", "type_id")));
    String pets = "select * from pets where ";
    assertThat(fixture.analyze(pets + "owner_id = 1 and type_id = 2")).isEmpty();
    assertThat(fixture.analyze(pets + "(owner_id, type_id) in ((1, 2), (3, 7))")).isEmpty();
    assertThat(fixture.analyze(pets + "owner_id = 1")).startsWith("KEY_NOT_TIED");
    assertThat(fixture.analyze(pets + "owner_id in (1, 3) and type_id in (2, 7)"))
        .startsWith("KEY_NOT_TIED");
  }

  @Test
  void combinesTwoDependenciesOnOneTable() {
    declare("id:INTEGER", List.of(List.of(1)), PETS, Map.of("table", "pets", "key", List.of("id")));
    assertThat(fixture.analyze("select * from pets where id = 1 or owner_id = 1")).isEmpty();
  }

  @Test
  void checksTheColumnsThatAreRead() {
    declare(
        "id:INTEGER",
        List.of(List.of(1)),
        Map.of("table", "owners", "key", List.of("id"), "columns", List.of("email")),
        Map.of("table", "pets", "key", List.of("owner_id"), "columns", List.of("code")));
    String from = " from owners o join pets p on owner_id = o.id where o.id = 1";
    for (int i = 0; i < 2; i++) {
      assertThat(fixture.analyze("select email, code as c, count(*)" + from + " order by c"))
          .isEmpty();
      for (String read : List.of("*", "p.*", "born", "to_json(p)", "(select born)", "o.token")) {
        assertThat(fixture.analyze("select " + read + from)).startsWith("COLUMN_NOT_DECLARED");
      }
      fixture.catalog = null;
    }
  }

  @Test
  void acceptsLowerOnlyForAFoldedPart() {
    Map<String, Object> byEmail = Map.of("table", "owners", "key", List.of("email"));
    String sql = "select * from owners where lower(email) = lower(?)";
    declare("email:FOLDED_TEXT", List.of(List.of("A")), byEmail);
    assertThat(fixture.analyze(sql, "a")).isEmpty();
    declare("email:TEXT", List.of(List.of("a")), byEmail);
    assertThat(fixture.analyze(sql, "a")).isEqualTo("KEY_NOT_TIED owners");
  }

  @Test
  void comparesKeysAsMySqlDoes() {
    fixture = AnalysisFixture.mySql();
    fixture.catalog = null;
    declare(
        "email:UCA_TEXT",
        List.of(List.of("Á")),
        Map.of("table", "owners", "key", List.of("email")));
    assertThat(fixture.analyze("select * from owners where EMAIL = ?", "a")).isEmpty();
    declare("id:INTEGER", List.of(List.of("1")), OWNERS);
    assertThat(fixture.analyze("select * from owners where id = ?", "1")).isEmpty();
    assertThat(fixture.analyze("select * from other.owners where id = 1"))
        .isEqualTo("TABLE_NOT_DECLARED UNWATCHED_TABLE");
  }

  @Test
  void looksUpFromCoveredRowsOnlyForOneKey() {
    String sql = "select 1 from pets p join types t on t.id = p.type_id where p.owner_id = 1";
    declare("id:INTEGER", List.of(List.of(1)), PETS);
    assertThat(fixture.analyze(sql)).isEqualTo("TABLE_NOT_DECLARED types.id=7 types.id=8");
    declare("id:INTEGER", List.of(List.of(1), List.of(2)), PETS);
    assertThat(fixture.analyze(sql)).isEqualTo("TABLE_NOT_DECLARED types");
  }

  private void declare(String shapeText, List<List<?>> keys, Object... dependencies) {
    KeyShape shape = KeyShape.parse(shapeText).orElseThrow();
    Map<String, Object> cache = new HashMap<>();
    cache.put("key", shape.names());
    cache.put("depends-on", List.of(dependencies));
    CacheSettings settings =
        DeploymentSettings.readCaches(
                SettingNodeConverter.open(Map.of("caches", Map.of("page", cache))))
            .get("page");
    fixture.declaration = new LoadDeclaration(settings, shape, keys);
  }
}
