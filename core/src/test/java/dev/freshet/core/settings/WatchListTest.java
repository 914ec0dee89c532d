package dev.freshet.core.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WatchListTest {
  @Test
  void theSettingIsAbsentAllOrAList() {
    assertThat(WatchList.read(SettingNodeConverter.open(Map.of()))).isEqualTo(WatchList.NONE);
    assertThat(WatchList.NONE.isSet()).isFalse();
    assertThat(read("all")).isEqualTo(new WatchList(true, List.of()));
    assertThat(read(List.of("pets", "public.all", "\"a.b\".c*")).patterns())
        .containsExactly(
            new TableName(null, "pets"),
            new TableName("public", "all"),
            new TableName("a.b", "c*"));
  }

  @ParameterizedTest
  @CsvSource({
    "true, pets, public.pets",
    "false, pets, other.pets",
    "false, pets, public.Pets",
    "false, pet, public.pets",
    "false, p_ts, public.pets",
    "true, *, public.pets",
    "false, *, other.pets",
    "true, *.*, other.pets",
    "true, tenant_*.orders, tenant_.orders",
    "false, tenant_*.orders, my_tenant_1.orders",
    "true, a*b*c, public.abbc",
    "false, a*b*c, public.acb",
    "false, ab*ba, public.aba"
  })
  void aStarStandsForAnyText(boolean matches, String pattern, String table) {
    assertThat(read(List.of(pattern)).names(TableName.parse(table), "public")).isEqualTo(matches);
  }

  @Test
  void aMistakeIsRefusedWithTheSettingsName() {
    for (Object wrong :
        List.of(
            "true",
            "none",
            "owners, pets",
            "a.b.c",
            List.of("all", "pets"),
            List.of("pets."),
            Map.of("tables", "pets"),
            List.of(Map.of("table", "pets")))) {
      assertThatThrownBy(() -> read(wrong), "%s", wrong)
          .isInstanceOf(InvalidSettingsException.class)
          .hasMessageContaining("watch");
    }
  }

  private static WatchList read(Object value) {
    return WatchList.read(SettingNodeConverter.open(Map.of("watch", value)));
  }
}
