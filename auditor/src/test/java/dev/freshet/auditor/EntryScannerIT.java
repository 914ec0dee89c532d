package dev.freshet.auditor;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.RateLimiter;
import dev.freshet.core.key.EntryName;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class EntryScannerIT {
  @AutoClose private final AuditorFixture shop = new AuditorFixture();

  @Test
  void everyEntryIsFound_andNoKeyOfAnotherDefinitionDeploymentOrProgram() {
    shop.mark("item");
    shop.mark("paged");
    List<EntryName> stored = storeItems(350);
    shop.redis.call(
        "MSET",
        "shop:item:AAAAAAAA:1",
        "v",
        "other:" + shop.name("item", 999),
        "v",
        "shop:session",
        "v");

    assertThat(scanner("item").all().map(AuditedEntry::name)).hasSameElementsAs(stored);
    assertThat(scanner("item", "paged").all().map(AuditedEntry::name)).hasSameElementsAs(stored);
  }

  @Test
  void eachVariantIsAnEntry_andAKeyOfTheWrongTypeIsPassedOver() {
    shop.mark("paged");
    shop.redis.call("HSET", shop.key("paged", 7), ":1", "v", ":2", "v");
    shop.redis.call("SET", shop.key("paged", 8), "v");

    assertThat(scanner("paged").all().map(AuditedEntry::arguments))
        .containsExactlyInAnyOrder(List.of("7", "1"), List.of("7", "2"));
  }

  @Test
  void aCacheThatTheMarkDoesNotListIsNamedAndNotScanned() {
    shop.mark("paged");
    storeItems(3);
    EntryScanner scanner = scanner("item", "paged");

    assertThat(scanner.unlistedCaches()).containsExactly("item");
    assertThat(scanner.all()).isEmpty();
  }

  @Test
  void aSampleHasItsSizeWhereverItBegins_andNoEntryTwice() {
    shop.mark("item");
    List<EntryName> stored = storeItems(350);

    assertThat(scanner("item").sample(340).map(AuditedEntry::name))
        .hasSize(340)
        .doesNotHaveDuplicates();
    assertThat(scanner("item").sample(1_000).map(AuditedEntry::name))
        .containsExactlyInAnyOrderElementsOf(stored);
  }

  @Test
  void onlyAsManyPagesAreScannedAsAreConsumed() {
    shop.mark("item");
    storeItems(1_000);

    assertThat(scanner("item").all().iterator().next().cache()).isEqualTo("item");
    assertThat(shop.redis.callCount("scan")).isEqualTo(1);
  }

  private EntryScanner scanner(String... caches) {
    return new EntryScanner(
        "shop",
        Stream.of(caches).map(shop.deployment::cache).toList(),
        shop.shards.connectionFor(new byte[0]).join(),
        RateLimiter.create(1e9));
  }

  private List<EntryName> storeItems(int count) {
    String prefix = "shop:" + shop.deployment.cache("item").fingerprint() + ":";
    shop.redis.call(
        "EVAL",
        "for i = 1, ARGV[2] do redis.call('SET', ARGV[1] .. i, 'v') end",
        "0",
        prefix,
        "" + count);
    return IntStream.rangeClosed(1, count).mapToObj(id -> shop.name("item", id)).toList();
  }
}
