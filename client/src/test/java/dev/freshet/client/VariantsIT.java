package dev.freshet.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Several values under one key. The test plays the invalidator. */
class VariantsIT {
  record PageKey(int id, Locale locale) {}

  @RegisterExtension
  final ClientFixture fixture =
      new ClientFixture().withTuning("vary: [locale], max-staleness: 10m");

  private static final PageKey ENGLISH = new PageKey(1, Locale.ENGLISH);
  private static final PageKey GERMAN = new PageKey(1, Locale.GERMAN);

  private final AtomicInteger loads = new AtomicInteger();

  @ParameterizedTest
  @ValueSource(strings = {"off", "all"})
  void eachVariantHasItsOwnValueAndOneDeletionEndsThemAll(String near) {
    fixture
        .withTuning("vary: [locale], max-staleness: 10m, near: " + near)
        .writeMark(fixture.time.now());
    Source source = near.equals("all") ? Source.NEAR : Source.REDIS;
    FreshCache<PageKey, String> pages = open(this::render);
    assertThat(ClientFixture.awaitReadFrom(source, pages, ENGLISH).value()).contains("en 1");
    assertThat(ClientFixture.awaitReadFrom(source, pages, GERMAN).value()).contains("de 2");
    assertThat(ClientFixture.awaitReadFrom(source, pages, ENGLISH).value()).contains("en 1");

    pages.invalidate(GERMAN);

    assertThat(pages.get(ENGLISH)).contains("en 3");
    assertThat(pages.get(GERMAN)).contains("de 4");
  }

  @Test
  void aLoadThatADeletionOvertakesIsNotStored() {
    FreshCache<PageKey, String> pages =
        open(
            key -> {
              if (loads.get() == 0) {
                ClientFixture.REDIS.call("UNLINK", fixture.redisKey(1));
                ClientFixture.REDIS.call(
                    "HSET", fixture.redisKey(1), ":other", "a variant that came since");
              }
              return render(key);
            });

    assertThat(pages.get(ENGLISH)).contains("en 1");
    assertThat(pages.get(ENGLISH)).contains("en 2");
  }

  @Test
  void processesShareTheLoadOfAVariantAndWaitForNoOther() throws Exception {
    HeldLoader held = new HeldLoader();
    Loader<PageKey, String> loader = key -> key.equals(ENGLISH) ? held.load(1) : "quick";
    FreshCache<PageKey, String> one = open(loader);
    FreshCache<PageKey, String> other = open(loader);
    List<Future<Optional<String>>> reads =
        new ArrayList<>(fixture.startReads(1, () -> one.get(ENGLISH)));
    held.awaitCalls(1);
    reads.addAll(fixture.startReads(1, () -> other.get(ENGLISH)));

    assertThat(open(loader).get(GERMAN)).contains("quick");
    held.release();

    for (Future<Optional<String>> read : reads) {
      assertThat(read.get()).contains("load 1");
    }
  }

  @Test
  void aKeyHoldsAtMostMaxVariantsAndExpires() {
    fixture.withTuning("vary: [locale], max-variants: 3, ttl: none");
    FreshCache<PageKey, String> pages = open(this::render);

    Stream.of("a", "b", "c", "d", "e")
        .forEach(
            language ->
                ClientFixture.awaitReadFrom(
                    Source.REDIS, pages, new PageKey(1, new Locale(language))));

    assertThat(ClientFixture.REDIS.call("HLEN", fixture.redisKey(1))).isEqualTo("3");
    assertThat(Long.parseLong(ClientFixture.REDIS.call("TTL", fixture.redisKey(1))))
        .isBetween(86_000L, 86_400L);
  }

  @Test
  void aFailedLoadLeavesNoLeaseAndLargeVariantsKeepTheirOwnChunks() {
    fixture.withTuning("vary: [locale], compress-above: 1GiB");
    FreshCache<PageKey, String> pages =
        open(
            key -> {
              if (loads.getAndIncrement() == 0) {
                throw new IOException();
              }
              return key.locale().toString().repeat(400_000);
            });
    assertThatThrownBy(() -> pages.get(ENGLISH)).isInstanceOf(LoadFailedException.class);
    assertThat(ClientFixture.REDIS.call("EXISTS", fixture.redisKey(1))).isEqualTo("0");
    pages.getAll(List.of(ENGLISH, GERMAN));

    assertThat(pages.get(ENGLISH).orElseThrow()).startsWith("enen");
    assertThat(pages.get(GERMAN).orElseThrow()).startsWith("dede");
    assertThat(loads).hasValue(3);
  }

  @Test
  void fieldsOfVersion1StayTheSame() {
    fixture.declare(
        ClientFixture.REDIS.uri(),
        "{key: [email], fold: lower, vary: [a, b], depends-on: [{table: t}]}");
    @SuppressWarnings("rawtypes")
    FreshCache<List, String> cache =
        fixture.client().cache("c", List.class, Codec.string()).loadWith(key -> "v");
    String key = fixture.name + ":" + fixture.fingerprint() + ":é@x";

    cache.get(List.of("é@X", 1, "{:"));
    cache.get(List.of("É@X", Locale.US, true));

    assertThat(
            ClientFixture.REDIS.call(
                "EVAL",
                "return table.concat(redis.call('HKEYS', redis.call('KEYS', ARGV[1])[1]), ' ')",
                "0",
                key.replace("é", "??")))
        .isEqualTo(":1:%7b%3a :en_US:true:É@x");
    cache.invalidate(List.of("É@x"));
    assertThat(ClientFixture.REDIS.call("KEYS", fixture.name + ":c:*")).isEmpty();
  }

  private String render(PageKey key) {
    return key.locale() + " " + loads.incrementAndGet();
  }

  private FreshCache<PageKey, String> open(Loader<PageKey, String> loader) {
    return fixture.client().cache("c", PageKey.class, Codec.string()).loadWith(loader);
  }
}
