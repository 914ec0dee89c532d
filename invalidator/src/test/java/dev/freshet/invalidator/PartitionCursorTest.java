package dev.freshet.invalidator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.topics.SequenceStamp;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PartitionCursorTest {
  @Test
  void aPositionOfVersion1StillOpens() {
    PartitionCursor.After cursor =
        new PartitionCursor.After(
            7,
            new SequenceStamp(
                new SequenceStamp.LogPosition(-1, 2), new SequenceStamp.LogPosition(3, 4)));

    assertThat(PartitionCursor.parse("7 -1 2 3 4")).isEqualTo(cursor);
    assertThat(PartitionCursor.parse(cursor.position())).isEqualTo(cursor);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "7", "7 1 2 3 x", "7 1 2 3 4 5"})
  void anythingElsePutsTheShardInDoubt(String position) {
    assertThat(PartitionCursor.parse(position)).isInstanceOf(PartitionCursor.InDoubt.class);
  }
}
