package dev.freshet.client.internal.key;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.core.key.KeyShape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ObservedKeyTextTest {
  private static final List<Object> PLAIN =
      Arrays.asList(
          null,
          "",
          "null",
          "\0",
          "\0null",
          "a",
          "a,1 a",
          "1 a",
          ":",
          "\0[]",
          "b".repeat(700),
          "b".repeat(701));

  @Test
  void differentKeysHaveDifferentParts() {
    Random random = new Random(1);
    Map<List<String>, List<?>> keysByParts = new HashMap<>();
    for (int i = 0; i < 20_000; i++) {
      List<?> key = randomList(random, 2);

      List<String> parts = ObservedKeyText.partsOf(key);

      assertThat(keysByParts.computeIfAbsent(parts, same -> key)).isEqualTo(key);
      assertThat(String.join("", parts).length()).isLessThanOrEqualTo(KeyShape.MAX_KEY_BYTES);
    }
  }

  @Test
  void aRecordHasItsTypeAndItsComponentsAsParts_andASetHasNoOrder() {
    record Search(String name, int page) {}

    assertThat(ObservedKeyText.partsOf(new Search("ann", 2))).containsExactly("Search", "ann", "2");
    assertThat(ObservedKeyText.partsOf(Set.of(1, 2, 3)))
        .isEqualTo(ObservedKeyText.partsOf(new HashSet<>(List.of(3, 2, 1))));
    assertThat(ObservedKeyText.partsOf(new int[] {1}))
        .isEqualTo(ObservedKeyText.partsOf(new int[] {1}));
  }

  @Test
  void aValueWithoutATextOfItsOwnIsRefused() {
    final class SmallHash {
      @Override
      public int hashCode() {
        return 1;
      }

      @Override
      public boolean equals(Object other) {
        return other instanceof SmallHash;
      }
    }
    assertThatThrownBy(() -> ObservedKeyText.partsOf(new SmallHash()))
        .hasMessageContaining("has no text");
    List<Object> cycle = new ArrayList<>();
    cycle.add(cycle);

    assertThatThrownBy(() -> ObservedKeyText.partsOf(List.of(1, new Object())))
        .hasMessageContaining("java.lang.Object has no text");
    assertThatThrownBy(() -> ObservedKeyText.partsOf(cycle)).hasMessageContaining("nested");
  }

  private static List<?> randomList(Random random, int depth) {
    List<Object> values = new ArrayList<>();
    for (int left = random.nextInt(4); left > 0; left--) {
      values.add(
          depth > 0 && random.nextInt(3) == 0
              ? randomList(random, depth - 1)
              : PLAIN.get(random.nextInt(PLAIN.size())));
    }
    return values;
  }
}
