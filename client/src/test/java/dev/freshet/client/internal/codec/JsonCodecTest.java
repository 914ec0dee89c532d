package dev.freshet.client.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.freshet.client.Codec;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** JSON that does not fit its Java type is an error, and never a null, a zero or another number. */
class JsonCodecTest {

  private record Misspelled(int id, String nmae) {}

  private record Counted(int id, int playCount) {}

  private record Nested(List<Counted> tracks) {}

  private record Scores(Map<String, Counted> byName) {}

  private record Small(byte level) {}

  private record Single(float ratio) {}

  @SuppressWarnings("ArrayRecordComponent") // Applications write such records.
  private record Singles(float[] ratios) {}

  private record Wide(Double amount) {}

  private record Boxed(Integer count) {}

  static class Bean {
    public int playCount;
    public BigDecimal price;
    public double ratio;
  }

  static class Open {
    @JsonAnySetter
    void put(String name, int value) {}
  }

  @JsonInclude(JsonInclude.Include.NON_DEFAULT)
  private record Sparse(int count, String name, List<String> tags) {}

  private record PartlySparse(int id, @JsonInclude(JsonInclude.Include.NON_NULL) String name) {}

  @JsonIgnoreProperties("rank")
  private record Ignoring(@JsonProperty("no") int id, @JsonIgnore int score, int rank) {}

  @JsonInclude(JsonInclude.Include.NON_DEFAULT)
  static class SparseBean {
    public int count = 3;
    public String name;
  }

  static class Unwrapping {
    public int id;

    @JsonUnwrapped(prefix = "x")
    public Bean inner = new Bean();
  }

  @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
  @JsonSubTypes(@JsonSubTypes.Type(value = Circle.class, name = "circle"))
  abstract static class Shape {
    public Shape inside;
  }

  static class Circle extends Shape {
    public float radius = 0.1f;
  }

  static Stream<Arguments> misfits() {
    return Stream.of(
        Arguments.of(Misspelled.class, "{'id':1,'name':'private'}", "'nmae'. No column"),
        Arguments.of(Counted.class, "{'id':1,'play_count':null}", "'playCount'. It is null"),
        Arguments.of(Counted.class, "{'id':1,'play_count':77777777777}", "'playCount'. The number"),
        Arguments.of(Nested.class, "{'tracks':[{'id':1}]}", "'tracks.playCount'"),
        Arguments.of(Scores.class, "{'by_name':{'private':{'id':1}}}", "'byName.playCount'"),
        Arguments.of(Small.class, "{'level':177}", "'level'. The number"),
        Arguments.of(Single.class, "{'ratio':7.7E100}", "'ratio'"),
        Arguments.of(Single.class, "{'ratio':7.7E-100}", "'ratio'"),
        Arguments.of(Singles.class, "{'ratios':[1.0,7.7E100]}", "'ratios'"),
        Arguments.of(Wide.class, "{'amount':77777777777777777}", "'amount'"),
        Arguments.of(Boxed.class, "{'count':''}", "'count'"),
        Arguments.of(Bean.class, "{'price':77,'ratio':0}", "'playCount'. No column"),
        Arguments.of(
            Bean.class, "{'play_count':null,'price':77,'ratio':0}", "'playCount'. It is null"),
        Arguments.of(Bean.class, "{'play_count':1,'price':1,'ratio':7.7E400}", "'ratio'"),
        Arguments.of(Open.class, "{'private':'private'}", "Open"));
  }

  @ParameterizedTest
  @MethodSource("misfits")
  void theErrorNamesThePropertyAndQuotesNoData(Class<?> type, String json, String expected) {
    assertThatThrownBy(() -> Codec.json(type).decode(bytes(json)))
        .hasMessageContaining(expected)
        .hasMessageNotContainingAny("private", "77", "7.7")
        .hasNoCause();
    assertThatThrownBy(() -> Codec.jsonList(type).decode(bytes("[" + json + "]")))
        .hasMessageContaining(expected);
  }

  static Stream<Object> writtenByAnApplication() {
    Circle circles = new Circle();
    circles.inside = new Circle();
    return Stream.of(
        new Sparse(0, null, null),
        new PartlySparse(1, null),
        new Ignoring(1, 0, 0),
        new SparseBean(),
        new Unwrapping(),
        circles,
        new Small((byte) -128),
        new Single(Float.NEGATIVE_INFINITY),
        new Singles(new float[] {Float.MIN_VALUE, -0f, Float.MAX_VALUE}),
        new Wide(null),
        new Wide(1e300));
  }

  @ParameterizedTest
  @MethodSource("writtenByAnApplication")
  <V> void whatTheCodecWroteIsReadBack_alsoWhereItLeftPropertiesOut(V value) throws IOException {
    @SuppressWarnings("unchecked")
    Codec<V> codec = Codec.json((Class<V>) value.getClass());

    assertThat(codec.decode(codec.encode(value))).usingRecursiveComparison().isEqualTo(value);
  }

  @Test
  void aBeanKeepsTheScaleOfADecimal() throws IOException {
    Bean bean = Codec.json(Bean.class).decode(bytes("{'PLAY_COUNT':1,'price':0.90,'ratio':0.1}"));

    assertThat(List.of(bean.playCount, bean.price, bean.ratio))
        .containsExactly(1, new BigDecimal("0.90"), 0.1);
  }

  private static byte[] bytes(String json) {
    return json.replace('\'', '"').getBytes(UTF_8);
  }
}
