package dev.freshet.core.watch;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.core.key.KeyType;
import dev.freshet.core.settings.TableName;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collection;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class WatchFormatsTest {
  private static final TableName PET = new TableName("public", "pet");

  /** A catalog as version 1 stores it. */
  private static final byte[] SAMPLE =
      Base64.getMimeDecoder()
          .decode(
              """
              AR+LCAAAAAAAAgM1i1EKgzAUBPcoPYL2BqKPNiARzKP2N7YPDUQNJtrrNxT6s/Mxs3HeAkoEf8QMb0fx
              CMfo3Qt2koiHogEnDLVU86VE8bdBEoaK6zs1SMAVq10ETE/GW5Lsi1tdTDlU2lDPBi1VjdI3fMRNc35A
              d5p+8wVhSMNVhAAAAA==
              """);

  private final Random random = new Random(1);

  @Test
  void aCatalogOfVersion1StillOpensAndKeepsItsDigest() {
    WatchCatalog catalog = WatchCatalog.decode(SAMPLE).orElseThrow();

    assertThat(catalog.database()).isEqualTo("shop");
    assertThat(catalog.relations())
        .containsExactly(
            new WatchedRelation(
                new TableName("public", "ages"),
                WatchedRelation.RelationKind.VIEW,
                "v",
                "SELECT 1",
                List.of()),
            new WatchedRelation(
                PET,
                WatchedRelation.RelationKind.WATCHED,
                "t",
                "",
                List.of(
                    new WatchedColumn(
                        "name",
                        KeyType.TEXT,
                        "deterministic",
                        WatchedColumn.Tagging.INSERTS,
                        WatchedColumn.IndexKind.LEADING),
                    new WatchedColumn(
                        "weight",
                        null,
                        "",
                        WatchedColumn.Tagging.NONE,
                        WatchedColumn.IndexKind.NONE))));
    assertThat(catalog.hasRoutine("plus")).isTrue();
    assertThat(catalog.hasRowFunction("label")).isTrue();
    assertThat(catalog.origin("server").text()).isEqualTo("1 4hOClFHz 8dc2b17df724065e");
    assertThat(
            catalog.versionOf(
                new long[] {WatchCatalog.nameOf(PET), WatchCatalog.nameOfRoutine("plus")}))
        .isEqualTo(3042298725728435113L);
    assertThat(WatchCatalog.digestIn(catalog.origin("server").text())).hasValue(catalog.digest());
  }

  @Test
  void tagsKeepTheirHashes() {
    assertThat(
            Stream.of(
                    Tag.ofTable(PET),
                    Tag.ofColumn(PET, "id"),
                    Tag.ofRows(PET, "id", "7"),
                    Tag.ofCache("pets"))
                .map(tag -> tag.stampName().text() + " " + tag.isWide()))
        .containsExactly(
            "@stamp:1:8555272dd497fbd3 true",
            "@stamp:1:799cf0e310b442ef true",
            "@stamp:1:a17cb8e2043ae624 false",
            "@stamp:1:f5db15b930129207 true");
  }

  @Test
  void everyCatalogComesBackAndNoPartOfOneOpens() {
    for (int i = 0; i < 500; i++) {
      Collection<WatchedRelation> relations =
          some(this::relation).stream()
              .collect(toMap(WatchedRelation::name, each -> each, (one, same) -> one))
              .values();
      WatchCatalog catalog =
          new WatchCatalog(
              text(), relations, Set.copyOf(some(this::text)), Set.copyOf(some(this::text)));
      byte[] stored = catalog.encode();

      WatchCatalog read = WatchCatalog.decode(stored).orElseThrow();
      assertThat(read.relations()).containsExactlyInAnyOrderElementsOf(relations);
      assertThat(read.digest()).isEqualTo(catalog.digest());
      assertThat(WatchCatalog.decode(Arrays.copyOf(stored, random.nextInt(stored.length))))
          .isEmpty();
      stored[0]++;
      assertThat(WatchCatalog.decode(stored)).isEmpty();
    }
  }

  private WatchedRelation relation() {
    return new WatchedRelation(
        new TableName(text(), text()),
        oneOf(WatchedRelation.RelationKind.values()),
        text(),
        text(),
        some(this::column));
  }

  private WatchedColumn column() {
    return new WatchedColumn(
        text(),
        random.nextBoolean() ? null : oneOf(KeyType.values()),
        text(),
        oneOf(WatchedColumn.Tagging.values()),
        oneOf(WatchedColumn.IndexKind.values()));
  }

  private String text() {
    return String.join(
        "", some(() -> oneOf(new String[] {"a", "1", ".", "\"", " ", "\n", "é", "𝒜"})));
  }

  private <T> List<T> some(Supplier<T> item) {
    return Stream.generate(item).limit(random.nextInt(5)).toList();
  }

  private <T> T oneOf(T[] choices) {
    return choices[random.nextInt(choices.length)];
  }
}
