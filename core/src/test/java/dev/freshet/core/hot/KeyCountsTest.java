package dev.freshet.core.hot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.core.key.EntryName;
import dev.freshet.core.settings.Fingerprint;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeyCountsTest {
  private static final Fingerprint CACHE = new Fingerprint("track:AbCdEfGh");
  private static final String ALPHABET = "a7 :%+{}\n\r\t\0\205\u2028é\\";

  @Test
  void version1Opens() {
    byte[] stored = "1 1000 1200\n31 track:AbCdEfGh:42\n2 track:AbCdEfGh:a b:%3a".getBytes(UTF_8);

    KeyCounts counts = KeyCounts.decode(stored);

    assertThat(counts)
        .isEqualTo(
            new KeyCounts(
                1000,
                1200,
                Map.of(
                    EntryName.of(CACHE, List.of("42")), 31L,
                    EntryName.of(CACHE, List.of("a b", ":")), 2L)));
    assertThat(counts.encode()).isEqualTo(stored);
  }

  @Test
  void anyKeyComesBackWithItsCacheAndParts() {
    Random random = new Random(1);
    for (int i = 0; i < 2_000; i++) {
      List<String> parts = Stream.generate(() -> text(random)).limit(1 + i % 3).toList();
      KeyCounts sent = new KeyCounts(i, i + 1, Map.of(EntryName.of(CACHE, parts), (long) i));

      KeyCounts read = KeyCounts.decode(sent.encode());

      assertThat(read).isEqualTo(sent);
      EntryName name = read.counts().keySet().iterator().next();
      assertThat(name.fingerprint()).isEqualTo(CACHE);
      assertThat(name.parts()).isEqualTo(parts);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "2 1 2\n3 c:h:k",
        "1 1",
        "1 1 2\n",
        "1 1 2\n-3 c:h:k",
        "1 1 2\n3 c:h",
        "1 1 2\n99999999999999999999 c:h:k"
      })
  void whatCannotBeReadCountsNothing(String stored) {
    assertThat(KeyCounts.decode(stored.getBytes(UTF_8))).isEqualTo(KeyCounts.NONE);
  }

  private static String text(Random random) {
    return random
        .ints(random.nextInt(6), 0, ALPHABET.length())
        .mapToObj(at -> ALPHABET.substring(at, at + 1))
        .collect(joining());
  }
}
