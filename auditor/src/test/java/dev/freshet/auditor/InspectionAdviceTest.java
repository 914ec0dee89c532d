package dev.freshet.auditor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.core.redis.Shard;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InspectionAdviceTest {
  private static final Map<String, String> GOOD_SETTINGS =
      Map.of(
          "maxmemory",
          "1000",
          "used_memory",
          "900",
          "maxmemory_policy",
          "volatile-lfu",
          "lazyfree-lazy-eviction",
          "yes",
          "lazyfree-lazy-expire",
          "yes");

  @Test
  void aKeyIsAProblemFromFiveMegabytes() {
    List<InspectionReport.BigKey> keys =
        List.of(
            new InspectionReport.BigKey("big", "hash", 5_000_000, "a:1"),
            new InspectionReport.BigKey("smaller", "hash", 4_999_999, "a:1"));

    assertThat(InspectionAdvice.onBigKeys(keys))
        .singleElement()
        .asString()
        .startsWith("The hash big takes 5.0 MB on a:1");
  }

  @Test
  void pileUpsAreNamedFullestFirst_withTheirTagIfTheyHaveOne() {
    List<InspectionReport.SlotMemory> slots = slotsOf(1);
    slots.set(3, new InspectionReport.SlotMemory(3, "a:1", 1_000, 0, null));
    slots.set(7, new InspectionReport.SlotMemory(7, "a:1", 2_000, 0, "tenant"));
    slots.set(9, new InspectionReport.SlotMemory(9, "a:1", 999, 0, "few"));

    assertThat(InspectionAdvice.onCrowdedSlots(slots))
        .satisfiesExactly(
            first ->
                assertThat(first)
                    .startsWith("Slot 7 on a:1 has 2000 keys, most under the hash tag {tenant}."),
            second ->
                assertThat(second)
                    .startsWith("Slot 3 on a:1 has 1000 keys, under several hash tags."));
  }

  @Test
  void slotsThatAreEquallyFullAreNoPileUps() {
    assertThat(InspectionAdvice.onCrowdedSlots(slotsOf(50_000))).isEmpty();
  }

  @Test
  void aMoveNamesItsSlotsAndWarnsOfTheFlush() {
    SlotBalancer.SlotMove move =
        new SlotBalancer.SlotMove(
            "a:1",
            "b:2",
            List.of(new Shard.SlotRange(0, 4), new Shard.SlotRange(9, 12)),
            2_500_000);

    assertThat(InspectionAdvice.on(move))
        .contains("slots 0-4,9-12 (2.5 MB) from a:1 to b:2", "flushes both");
  }

  @Test
  void goodOrUnknownSettingsGetNoAdvice() {
    assertThat(
            InspectionAdvice.onSettings(
                List.of(
                    shard("a:1", Map.of()),
                    new InspectionReport.ShardMemory("b:2", 0, 0L, Map.of()))))
        .isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "maxmemory, 0, Set maxmemory",
    "used_memory, 901, Memory is nearly full",
    "maxmemory_policy, noeviction, Set maxmemory-policy volatile-lfu",
    "maxmemory_policy, allkeys-lru, Prefer a volatile-*",
    "lazyfree-lazy-eviction, no, Set lazyfree-lazy-eviction yes",
    "lazyfree-lazy-expire, no, Set lazyfree-lazy-expire yes"
  })
  void eachPoorSettingGetsItsOwnAdvice(String setting, String value, String advice) {
    assertThat(InspectionAdvice.onSettings(List.of(shard("a:1", Map.of(setting, value)))))
        .singleElement()
        .asString()
        .startsWith(advice);
  }

  @Test
  void adviceIsGivenOnce_andNamesItsShardsUnlessItIsForAll() {
    Map<String, String> both = Map.of("maxmemory", "0", "lazyfree-lazy-expire", "no");

    assertThat(
            InspectionAdvice.onSettings(
                List.of(
                    shard("a:1", both),
                    shard("b:2", Map.of("maxmemory", "0")),
                    shard("c:3", both))))
        .satisfiesExactly(
            first -> assertThat(first).startsWith("Set maxmemory"),
            second -> assertThat(second).startsWith("a:1, c:3: Set lazyfree-lazy-expire"));
  }

  private static InspectionReport.ShardMemory shard(String address, Map<String, String> changes) {
    Map<String, String> settings = new HashMap<>(GOOD_SETTINGS);
    settings.putAll(changes);
    return new InspectionReport.ShardMemory(address, 0, 0L, settings);
  }

  private static List<InspectionReport.SlotMemory> slotsOf(long keysEach) {
    return new ArrayList<>(
        IntStream.range(0, 1_000)
            .mapToObj(slot -> new InspectionReport.SlotMemory(slot, "a:1", keysEach, 0, null))
            .toList());
  }
}
