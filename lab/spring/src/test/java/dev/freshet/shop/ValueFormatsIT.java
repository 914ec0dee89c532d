package dev.freshet.shop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.springframework.data.redis.cache.RedisCacheConfiguration.defaultCacheConfig;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.freshet.client.Codec;
import dev.freshet.client.Freshet;
import dev.freshet.shop.plain.Lookups;
import dev.freshet.shop.plain.Lookups.Label;
import dev.freshet.shop.plain.PlainApplication;
import dev.freshet.stranger.Price;
import dev.freshet.stranger.Tripwire;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.sql.Timestamp;
import java.time.DayOfWeek;
import java.time.ZonedDateTime;
import java.util.EnumSet;
import java.util.GregorianCalendar;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.hibernate.collection.spi.PersistentBag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.CacheManager;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Sort;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.serializer.RedisSerializationContext.SerializationPair;
import org.springframework.data.redis.serializer.RedisSerializer;
import org.springframework.util.LinkedCaseInsensitiveMap;
import org.springframework.util.SerializationUtils;

class ValueFormatsIT {
  /** The string "sample", as Java serialization stores it. */
  private static final byte[] SAMPLE = HexFormat.of().parseHex("aced000574000673616d706c65");

  private static final RedisCacheConfiguration JSON =
      defaultCacheConfig().serializeValuesWith(SerializationPair.fromSerializer(new LabelJson()));

  static class LabelJson implements RedisSerializer<Label> {
    @Override
    public byte[] serialize(Label label) {
      return new ObjectMapper().valueToTree(label).toString().getBytes(UTF_8);
    }

    @Override
    public Label deserialize(byte[] bytes) {
      try {
        return new ObjectMapper().readValue(bytes, Label.class);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  static class NoChoice {}

  static class JavaInDefaults {
    @Bean
    RedisCacheConfiguration configuration() {
      return defaultCacheConfig();
    }
  }

  static class JsonInManager {
    @Bean
    CacheManager own(RedisConnectionFactory redis) {
      return RedisCacheManager.builder(redis).cacheDefaults(JSON).build();
    }
  }

  @Test
  void jsonFromTheApplicationsManagerIsKept_andEarlierEntriesAreStillRead() {
    try (var application = start(JsonInManager.class)) {
      assertWritesJson(application);
      assertThat(application.getBean(Lookups.class).find(store(application, SAMPLE)))
          .isEqualTo("sample");
    }
  }

  @Test
  void jsonFromACustomizerIsKept() {
    try (var application =
        Standalone.application(PlainApplication.class)
            .initializers(Customizers.of(builder -> builder.withCacheConfiguration("names", JSON)))
            .run()) {
      assertWritesJson(application);
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {NoChoice.class, JavaInDefaults.class, JsonInManager.class})
  void aStrangeClassInRedisIsNeverDeserialized(Class<?> setup) {
    try (var application = start(setup)) {
      Lookups lookups = application.getBean(Lookups.class);
      lookups.loadWith(id -> new Label("loaded"));
      int before = Tripwire.reads.get();
      byte[] hugeArray = SerializationUtils.serialize(new long[0]);
      ByteBuffer.wrap(hugeArray).putInt(hugeArray.length - 4, Integer.MAX_VALUE);

      byte[] stranger = SerializationUtils.serialize(List.of(new Tripwire()));

      assertThat(lookups.find(store(application, stranger))).isEqualTo(new Label("loaded"));
      assertThat(Tripwire.reads).hasValue(before);
      assertThat(lookups.find(store(application, hugeArray))).isEqualTo(new Label("loaded"));
    }
  }

  @Test
  void ordinaryValuesThatAnotherProcessStoredAreRead() {
    Map<String, Object> row = new LinkedCaseInsensitiveMap<>();
    row.put("at", new Timestamp(0));
    List<Object> values =
        List.of(
            new Label("own"),
            new PageImpl<>(List.of(new Label("own")), PageRequest.of(1, 1, Sort.by("text")), 7),
            new TreeMap<>(Map.of(BigDecimal.TEN, Set.of(UUID.randomUUID(), Locale.GERMAN))),
            new ConcurrentHashMap<>(Map.of('c', EnumSet.of(DayOfWeek.MONDAY))),
            GregorianCalendar.from(ZonedDateTime.parse("2020-01-01T00:00+01:00[Europe/Berlin]")),
            new int[] {1, 2},
            row);
    try (var application = start(NoChoice.class)) {
      Lookups lookups = application.getBean(Lookups.class);
      for (Object value : values) {
        assertThat(lookups.find(store(application, SerializationUtils.serialize(value))))
            .isEqualTo(value);
      }
      Object bag = new PersistentBag<>();
      assertThat(lookups.find(store(application, SerializationUtils.serialize(bag))))
          .isInstanceOf(PersistentBag.class);
      List<Price> declared = List.of(new Price(new Price.Amount(5)));
      assertThat(lookups.prices(store(application, SerializationUtils.serialize(declared))))
          .isEqualTo(declared);
    }
  }

  @Test
  void anyOtherClassIsReadOnceTheProcessHasWrittenIt() {
    try (var application = start(NoChoice.class)) {
      Lookups lookups = application.getBean(Lookups.class);
      Price price = new Price(new Price.Amount(5));
      lookups.loadWith(id -> price);
      int id = store(application, SerializationUtils.serialize(price));

      await()
          .until(
              () -> {
                int before = lookups.loads();
                return lookups.find(id).equals(price) && lookups.loads() == before;
              });
    }
  }

  private static void assertWritesJson(ConfigurableApplicationContext application) {
    Lookups lookups = application.getBean(Lookups.class);
    lookups.loadWith(id -> new Label("x"));
    int id = Standalone.newId();

    assertThat(List.of(lookups.find(id), lookups.find(id))).containsOnly(new Label("x"));
    assertThat(lookups.loads()).isEqualTo(1);
    assertThat(new String(read(application, id, SAMPLE), UTF_8)).isEqualTo("{\"text\":\"x\"}");
  }

  /** Stores the bytes under a new key, as another process would. */
  private static int store(ConfigurableApplicationContext application, byte[] bytes) {
    int id = Standalone.newId();
    assertThat(read(application, id, bytes)).isEqualTo(bytes);
    return id;
  }

  private static byte[] read(ConfigurableApplicationContext application, int id, byte[] orElse) {
    return application
        .getBean(Freshet.class)
        .cache("names", Integer.class, Codec.bytes())
        .loadWith(key -> orElse)
        .get(id)
        .orElseThrow();
  }

  private static ConfigurableApplicationContext start(Class<?> setup) {
    return Standalone.application(PlainApplication.class, setup).run();
  }
}
