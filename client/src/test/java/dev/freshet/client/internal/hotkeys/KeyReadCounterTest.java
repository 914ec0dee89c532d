package dev.freshet.client.internal.hotkeys;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.core.key.EntryName;
import java.util.Map;
import org.junit.jupiter.api.Test;

class KeyReadCounterTest {
  private static final EntryName HOT = new EntryName("c:hash:hot");

  @Test
  void aBusyKeyKeepsItsPlaceAmongAMillionOthersInFixedMemory() {
    KeyReadCounter counts = new KeyReadCounter();
    for (int id = 0; id < 1_000_000; id++) {
      counts.add(new EntryName("c:hash:" + id), 1);
      if (id % 100 == 0) {
        counts.add(HOT, 1);
      }
    }

    Map<EntryName, Long> drained = counts.drain();

    assertThat(drained).hasSizeLessThanOrEqualTo(4_096);
    assertThat(drained.remove(HOT)).isBetween(9_900L, 10_000L);
    assertThat(drained.values()).containsOnly(1L);
    assertThat(counts.drain()).isEmpty();
  }

  @Test
  void twoBusyKeysWithOneHashCodeAreBothCounted() {
    KeyReadCounter counts = new KeyReadCounter();
    for (int i = 0; i < 100; i++) {
      counts.add(new EntryName("c:hash:Aa"), 1);
      counts.add(new EntryName("c:hash:BB"), 1);
    }

    assertThat(counts.drain().values()).containsExactly(100L, 100L);
  }
}
