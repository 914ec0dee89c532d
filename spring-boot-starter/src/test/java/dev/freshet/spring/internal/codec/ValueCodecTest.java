package dev.freshet.spring.internal.codec;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.core.ResolvableType.forClass;
import static org.springframework.core.ResolvableType.forClassWithGenerics;

import com.fasterxml.jackson.annotation.JsonIgnore;
import java.io.IOException;
import java.io.InvalidClassException;
import java.io.Serializable;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Date;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Stream;
import org.hibernate.collection.spi.PersistentBag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.core.ResolvableType;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Sort;
import org.springframework.data.redis.serializer.GenericJackson2JsonRedisSerializer;
import org.springframework.data.redis.serializer.RedisSerializationContext.SerializationPair;
import org.springframework.util.LinkedCaseInsensitiveMap;
import org.springframework.util.SerializationUtils;

class ValueCodecTest {
  private static final ResolvableType OBJECT = forClass(Object.class);

  private final DefaultValueCodec codec = newCodec();

  record Pet(int id, String name) {}

  sealed interface Payment {}

  record Card(String number) implements Payment {}

  enum Cash implements Payment {
    COINS
  }

  @SuppressWarnings("ArrayRecordComponent") // Applications have such records.
  record Owner(
      long id,
      List<Pet> pets,
      Optional<Pet> favourite,
      Payment payment,
      Map<Long, Set<String>> notes,
      byte[] photo) {}

  record Moments(
      Instant instant,
      OffsetDateTime offset,
      ZonedDateTime zoned,
      LocalDateTime local,
      Duration duration,
      Timestamp timestamp,
      Date date,
      java.sql.Date day,
      BigDecimal price,
      UUID id) {}

  /** It has no getters, no constructor without arguments, and no equals. */
  static final class Account {
    private final String name;
    @JsonIgnore private final String secret;

    Account(String name, String secret) {
      this.name = name;
      this.secret = secret;
    }

    @Override
    public String toString() {
      return name + " " + secret;
    }
  }

  /** A list with a total, as PageHelper's pages are. */
  public static final class CountedList<T> extends ArrayList<T> {
    private static final long serialVersionUID = 1L;
    long total;
  }

  static class Reply<T> {
    final T data;

    Reply(T data) {
      this.data = data;
    }
  }

  static class Identified {
    long id;
  }

  static final class Category extends Identified implements Serializable {
    private static final long serialVersionUID = 1L;
    Category parent;
  }

  static final class Before implements Serializable {
    private static final long serialVersionUID = 1L;
    int cents;
  }

  /** It stands for the class above after a change, and its name has the same length. */
  static final class Change implements Serializable {
    private static final long serialVersionUID = 1L;
    int cents;
    String currency;
  }

  @Test
  void recordsGenericsAndOpenTypesAreStoredAsJson() throws IOException {
    Pet rex = new Pet(1, "rex");
    for (Payment payment : List.of(new Card("42"), Cash.COINS)) {
      Owner owner =
          new Owner(
              7,
              List.of(rex),
              Optional.of(rex),
              payment,
              Map.of(5L, new LinkedHashSet<>(List.of("z", "a"))),
              new byte[] {1});

      assertThat(throughJson(List.of(owner), forClassWithGenerics(List.class, Owner.class)))
          .usingRecursiveComparison()
          .isEqualTo(List.of(owner));
    }
    assertThat(throughJson(5L, OBJECT)).isEqualTo(5L);
    assertThat(throughJson(List.of(rex, Map.of("a", 1L)), OBJECT))
        .isEqualTo(List.of(rex, Map.of("a", 1L)));
    assertThat(throughJson(new Account("ann", "x"), forClass(Account.class))).hasToString("ann x");
  }

  @Test
  void genericClassesMayNest() throws IOException {
    List<Pet> pets = List.of(new Pet(1, "rex"));
    Object value = new Reply<>(new Reply<>(new PageImpl<>(pets)));
    ResolvableType declared =
        forClassWithGenerics(
            Reply.class,
            forClassWithGenerics(Reply.class, forClassWithGenerics(Page.class, Pet.class)));

    assertThat(throughJson(value, declared)).usingRecursiveComparison().isEqualTo(value);
  }

  @Test
  void timesAndDecimalsKeepEveryDigit() throws IOException {
    ZonedDateTime at = ZonedDateTime.parse("2020-06-01T10:15:30.123456789+02:00[Europe/Berlin]");
    Timestamp timestamp = Timestamp.from(at.toInstant());
    Moments moments =
        new Moments(
            at.toInstant(),
            at.toOffsetDateTime(),
            at,
            at.toLocalDateTime(),
            Duration.ofNanos(1_500_000_001),
            timestamp,
            timestamp,
            java.sql.Date.valueOf(at.toLocalDate()),
            new BigDecimal("1.50"),
            new UUID(1, 2));

    assertThat(throughJson(moments, forClass(Moments.class))).isEqualTo(moments);
  }

  @Test
  void aPageOfRecordsKeepsItsTotalAndItsOrder() throws IOException {
    List<Pet> pets = List.of(new Pet(1, "rex"));
    for (Page<Pet> page :
        List.of(
            new PageImpl<>(pets, PageRequest.of(1, 1, Sort.by("name").descending()), 70),
            new PageImpl<>(pets))) {
      Page<?> read = (Page<?>) throughJson(page, forClassWithGenerics(Page.class, Pet.class));

      assertThat(read.getContent()).isEqualTo(pets);
      assertThat(read.getTotalElements()).isEqualTo(page.getTotalElements());
      assertThat(read.getSort()).isEqualTo(page.getSort());
      assertThat(read.getPageable().isPaged()).isEqualTo(page.getPageable().isPaged());
    }
  }

  @Test
  void whatJsonWouldDamageIsSerialized() throws IOException {
    ResolvableType names = forClassWithGenerics(Collection.class, String.class);
    Set<String> anyCase = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    anyCase.add("ann");

    assertThat(((CountedList<?>) codec.decode(codec.encode(countedList("a"), names), names)).total)
        .isEqualTo(70);
    assertThat(((Set<?>) codec.decode(codec.encode(anyCase, names), names)).contains("ANN"))
        .isTrue();
    assertThat(JavaSerializationCodec.isFormatOf(codec.encode(new PersistentBag<>(), names)))
        .isTrue();
  }

  @Test
  void aViewOfAMapThatIgnoresCaseStillDoes() throws IOException {
    ResolvableType declared = forClassWithGenerics(Map.class, String.class, Object.class);
    Map<String, Object> row = new LinkedCaseInsensitiveMap<>();
    row.put("name", "ann");

    assertThat(
            ((Map<?, ?>)
                    codec.decode(
                        codec.encode(Collections.unmodifiableMap(row), declared), declared))
                .get("NAME"))
        .isEqualTo("ann");
  }

  @Test
  void anObjectInTwoPlacesStaysOne() throws IOException {
    ResolvableType declared = forClassWithGenerics(List.class, Before.class);
    Before shared = new Before();

    List<?> read =
        (List<?>) codec.decode(codec.encode(List.of(shared, shared), declared), declared);

    assertThat(read.get(0)).isSameAs(read.get(1));
  }

  @Test
  void aStreamOrAnIteratorIsLeftToTheCaller() {
    Stream<String> stream = Stream.of("a");
    Iterator<String> iterator = List.of("a").iterator();

    assertThatThrownBy(() -> codec.encode(stream, forClassWithGenerics(Stream.class, String.class)))
        .isInstanceOf(DamagedValueException.class);
    assertThatThrownBy(
            () -> codec.encode(iterator, forClassWithGenerics(Iterator.class, String.class)))
        .isInstanceOf(DamagedValueException.class);
    assertThat(stream).containsExactly("a");
    assertThat(iterator).hasNext();
  }

  @Test
  void whatNeitherFormatKeepsIsRefusedWithoutItsData() {
    Category ownParent = new Category();
    ownParent.parent = ownParent;

    assertThatThrownBy(
            () ->
                codec.encode(
                    countedList(new Pet(1, "rex")), forClassWithGenerics(List.class, Pet.class)))
        .isInstanceOf(DamagedValueException.class)
        .hasMessageContainingAll("CountedList is more than plain data", "Pet is not Serializable")
        .hasMessageNotContaining("rex");
    assertThatThrownBy(() -> codec.encode(ownParent, forClass(Category.class)))
        .isInstanceOf(DamagedValueException.class)
        .hasMessageContaining("Identified is not Serializable");
  }

  @Test
  void theApplicationsSerializerMayNotDamageAValue() throws IOException {
    ValueCodec chosen =
        new RedisSerializerCodec(
            SerializationPair.fromSerializer(new GenericJackson2JsonRedisSerializer()), null);
    Set<String> whole = new HashSet<>(1_000);
    whole.addAll(List.of("one", "two", "three", "four"));

    assertThat(chosen.decode(chosen.encode(whole, OBJECT), OBJECT)).isEqualTo(whole);
    assertThatThrownBy(() -> chosen.encode(countedList("a"), OBJECT))
        .isInstanceOf(DamagedValueException.class)
        .hasMessageEndingWith("CountedList.total would come back changed");
  }

  @Test
  void aChangedClassIsNotFilledFromOldBytes() throws IOException {
    byte[] serialized = SerializationUtils.serialize(new Before());
    byte[] named = codec.encode(new Before(), OBJECT);
    byte[] declared = codec.encode(new Before(), forClass(Before.class));

    assertThat(codec.decode(serialized, OBJECT)).isInstanceOf(Before.class);
    assertThatThrownBy(() -> codec.decode(afterChange(serialized), OBJECT))
        .hasMessageContaining("its fields have changed");
    assertThat(codec.decode(named, OBJECT)).isInstanceOf(Before.class);
    assertThatThrownBy(() -> codec.decode(afterChange(named), OBJECT))
        .hasMessageContaining("has changed");
    assertThatThrownBy(() -> newCodec().decode(declared, forClass(Change.class)))
        .isInstanceOf(InvalidClassException.class);
  }

  @Test
  void anotherMethodsEntryIsReadOnlyIfItsTypeFits() throws IOException {
    List<Pet> pets = List.of(new Pet(1, "rex"));
    byte[] stored = codec.encode(pets, forClassWithGenerics(List.class, Pet.class));

    assertThat(codec.decode(stored, forClassWithGenerics(Collection.class, Pet.class)))
        .isEqualTo(pets);
    assertThat(codec.decode(stored, OBJECT)).isEqualTo(pets);
    assertThatThrownBy(() -> codec.decode(stored, forClassWithGenerics(List.class, Card.class)))
        .isInstanceOf(InvalidClassException.class);
  }

  @Test
  void jsonCannotNameAStrangeClassOrCallAConstructor(@TempDir Path folder) throws IOException {
    String header = new String(codec.encode(1, OBJECT), 0, 11, ISO_8859_1);
    Path file = folder.resolve("made");

    for (String type : List.of("java.io.FileOutputStream", "java.util.Formatter")) {
      byte[] planted =
          "%s{\"value\":[\"%s\",\"%s\"]}".formatted(header, type, file).getBytes(ISO_8859_1);
      assertThatThrownBy(() -> codec.decode(planted, OBJECT)).isInstanceOf(IOException.class);
    }
    assertThat(file).doesNotExist();
    byte[] array =
        (header + "{\"value\":[\"[Ljava.lang.Class;\",[\"java.lang.String\"]]}")
            .getBytes(ISO_8859_1);
    assertThatThrownBy(() -> codec.decode(array, OBJECT)).hasMessageContaining("not allowed");
  }

  @Test
  void aSampleOfVersionOneIsRead() throws IOException {
    byte[] header = HexFormat.of().parseHex("004a015dd7105f8df4d307");
    String json = "{\"value\":[{\"id\":1,\"name\":\"rex\"}]}";
    byte[] sample =
        ByteBuffer.allocate(header.length + json.length())
            .put(header)
            .put(json.getBytes(UTF_8))
            .array();

    assertThat(codec.decode(sample, forClassWithGenerics(List.class, Pet.class)))
        .isEqualTo(List.of(new Pet(1, "rex")));
  }

  private static DefaultValueCodec newCodec() {
    return new DefaultValueCodec(
        ValueCodecTest.class.getClassLoader(),
        new DeserializationAllowList(List.of("dev.freshet.spring")));
  }

  /** Decodes as another process would, which has written nothing. */
  private Object throughJson(Object value, ResolvableType declared) throws IOException {
    byte[] bytes =
        new TypedJsonCodec(getClass().getClassLoader(), new DeserializationAllowList(List.of()))
            .encode(value, declared);
    return newCodec().decode(bytes, declared);
  }

  private static CountedList<Object> countedList(Object item) {
    CountedList<Object> list = new CountedList<>();
    list.add(item);
    list.total = 70;
    return list;
  }

  private static byte[] afterChange(byte[] bytes) {
    return new String(bytes, ISO_8859_1).replace("Before", "Change").getBytes(ISO_8859_1);
  }
}
