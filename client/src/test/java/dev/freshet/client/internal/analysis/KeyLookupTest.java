package dev.freshet.client.internal.analysis;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeyLookupTest {
  private static final String PETS_WITH_TYPES =
      "select 1 from pets p join types t on t.id = p.type_id where p.owner_id = 1";

  private final AnalysisFixture fixture = AnalysisFixture.postgres();

  @Test
  void takesTheStampsOfRowsBeforeItReadsThem() {
    fixture.analyze(
        """
        select 1 from visits v join pets p on p.id = v.pet_id left join types t on t.id = p.type_id
        left join owners o on o.id = p.owner_id where v.id = ?\
        """,
        1);
    assertThat(fixture.events)
        .containsExactly(
            "visits.id=1",
            "select \"pet_id\" from \"public\".\"visits\" where \"id\" in (?) limit ?",
            "pets.id=7 pets.id=8",
            "select \"type_id\", \"owner_id\" from \"public\".\"pets\" where \"id\" in (?, ?) limit"
                + " ?",
            "types.id=7 types.id=8 owners.id=7 owners.id=8");
  }

  @Test
  void takesTheWholeTableBeyondTheCap() {
    fixture.rowTagsLeft = 2;
    assertThat(fixture.analyze(PETS_WITH_TYPES)).isEqualTo("pets.owner_id=1 types");
    assertThat(fixture.findingTexts()).contains("TOO_MANY_ROWS public.types id");
  }

  @Test
  void takesNothingOfATableThatNoRowJoins() {
    fixture.lookupRows = List.of();
    assertThat(fixture.analyze(PETS_WITH_TYPES)).isEqualTo("pets.owner_id=1");
  }

  @Test
  void takesTheWholeTableIfAValueHasNoTag() {
    fixture.lookupRows = List.of(7, "NaN");
    assertThat(fixture.analyze(PETS_WITH_TYPES)).isEqualTo("pets.owner_id=1 types");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "select 1 from types t left join pets p on t.id = p.type_id and p.id = 1",
        "select 1 from pets p join types t on t.id = p.type_id or t.name = 'a' where p.id = 1",
        "select 1 from owners o join types t on t.id = o.id where o.mood = 'a'",
        "select now() from pets p join types t on t.id = p.type_id where p.id = 1",
        "with unused as (" + PETS_WITH_TYPES + ") select 1",
        "select 1 from types t where exists (select 1 from pets p where p.type_id = t.id and p.id"
            + " = 1)"
      })
  void runsNoLookupThatIsUnsoundOrCouldFail(String sql) {
    assertThat(fixture.analyze(sql).split(" ")).contains("types");
    assertThat(fixture.events).hasSize(1);
  }
}
