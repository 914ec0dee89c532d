package dev.freshet.invalidator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.topics.Stamp;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CursorTest {
  @Test
  void aPositionOfVersion1StillOpens() {
    Cursor.After cursor =
        new Cursor.After(7, new Stamp(new Stamp.Place(-1, 2), new Stamp.Place(3, 4)));

    assertThat(Cursor.parse("7 -1 2 3 4")).isEqualTo(cursor);
    assertThat(Cursor.parse(cursor.position())).isEqualTo(cursor);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "7", "7 1 2 3 x", "7 1 2 3 4 5"})
  void anythingElsePutsTheShardInDoubt(String position) {
    assertThat(Cursor.parse(position)).isInstanceOf(Cursor.InDoubt.class);
  }
}
