package dev.freshet.client.internal.codec;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.exc.InputCoercionException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.PropertyName;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.cfg.CoercionAction;
import com.fasterxml.jackson.databind.cfg.CoercionInputShape;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.cfg.MutableCoercionConfig;
import com.fasterxml.jackson.databind.exc.InvalidDefinitionException;
import com.fasterxml.jackson.databind.exc.MismatchedInputException;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.introspect.AnnotatedMethod;
import com.fasterxml.jackson.databind.introspect.AnnotatedParameter;
import com.fasterxml.jackson.databind.introspect.BeanPropertyDefinition;
import com.fasterxml.jackson.databind.introspect.JacksonAnnotationIntrospector;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.type.LogicalType;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import dev.freshet.client.Codec;
import dev.freshet.core.entry.CacheEntry;
import java.io.IOException;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A JSON codec built on Jackson. It accepts column names, such as {@code track_id}, for Java names.
 */
public final class JsonCodec<V> implements Codec<V> {
  /** Rejects input that Jackson would otherwise turn into a null, a zero or a different number. */
  private static final JsonMapper MAPPER =
      lenientMapper()
          .enable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
          .withCoercionConfig(LogicalType.Integer, JsonCodec::refuseEmptyText)
          .withCoercionConfig(LogicalType.Float, JsonCodec::refuseEmptyText)
          .withCoercionConfig(LogicalType.Boolean, JsonCodec::refuseEmptyText)
          .addModule(
              new SimpleModule("required-properties")
                  .setDeserializerModifier(
                      new JsonMissingPropertyCheck(
                          lenientMapper().build().getSerializationConfig())))
          .addModule(
              new SimpleModule("fitting-numbers")
                  .setDeserializerModifier(new JsonNumberPrecisionCheck()))
          .addModule(
              new SimpleModule("time-zones").setDeserializerModifier(new JsonTimeZoneCheck()))
          .build();

  private final ObjectReader reader;
  private final ObjectWriter writer;

  private final UnaryOperator<V> makeUnmodifiable;

  private JsonCodec(ObjectReader reader, UnaryOperator<V> makeUnmodifiable) {
    this.makeUnmodifiable = makeUnmodifiable;
    this.reader = reader;
    this.writer = MAPPER.writerFor(reader.getValueType());
  }

  public static <V> JsonCodec<V> of(Class<V> type) {
    return new JsonCodec<>(MAPPER.readerFor(type), UnaryOperator.identity());
  }

  public static <E> JsonCodec<List<E>> listOf(Class<E> elementType) {
    return new JsonCodec<>(MAPPER.readerForListOf(elementType), Collections::unmodifiableList);
  }

  /** Returns this codec for a table or query cache, whose rows never leave a column out. */
  public JsonCodec<V> forRows() {
    JavaType type = reader.getValueType();
    JavaType row = type.isContainerType() ? type.getContentType() : type;
    return new JsonCodec<>(
        reader.withAttribute(JsonMissingPropertyCheck.ROW_CLASS, row.getRawClass()),
        makeUnmodifiable);
  }

  @Override
  public byte[] encode(V value) throws IOException {
    return writer.writeValueAsBytes(value);
  }

  @Override
  public V decode(byte[] bytes) throws IOException {
    try {
      V value = reader.readValue(bytes);
      return value == null ? value : makeUnmodifiable.apply(value);
    } catch (InvalidDefinitionException e) {
      throw new IOException(e.getOriginalMessage(), e);
    } catch (JacksonException e) {
      // Jackson's message quotes the value, which is row data.
      throw new IOException(
          "The JSON does not fit "
              + reader.getValueType().toCanonical()
              + describePath(e)
              + hint(e, bytes));
    }
  }

  /**
   * Codecs for the same type are equal, so that a cache that is opened twice with that type shares
   * its values in the near cache.
   */
  @Override
  public boolean equals(@Nullable Object other) {
    return other == this
        || (other instanceof JsonCodec<?> that
            && reader.getValueType().equals(that.reader.getValueType()));
  }

  @Override
  public int hashCode() {
    return reader.getValueType().hashCode();
  }

  private static JsonMapper.Builder lenientMapper() {
    return JsonMapper.builder(
            JsonFactory.builder()
                .streamReadConstraints(
                    StreamReadConstraints.builder()
                        .maxStringLength(CacheEntry.MAX_VALUE_BYTES)
                        .maxNumberLength(150_000) // The longest numeric that PostgreSQL holds.
                        .build())
                .build())
        .addModule(new JavaTimeModule())
        .annotationIntrospector(new ColumnNames())
        .enable(MapperFeature.ACCEPT_CASE_INSENSITIVE_PROPERTIES)
        .enable(MapperFeature.ACCEPT_CASE_INSENSITIVE_ENUMS)
        .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
        .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
        .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
        .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
        .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
        .disable(DeserializationFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
        .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS);
  }

  private static void refuseEmptyText(MutableCoercionConfig coercions) {
    coercions.setCoercion(CoercionInputShape.EmptyString, CoercionAction.Fail);
  }

  private String hint(JacksonException e, byte[] json) {
    if (e instanceof JsonMissingPropertyCheck.MissingPropertyException) {
      return ". No column or field has that name. Correct the name, or mark the property"
          + " @JsonIgnore; inside a JSON column, @JsonInclude(NON_NULL) makes it optional.";
    }
    if (e instanceof MismatchedInputException
        && e.getOriginalMessage().contains("FAIL_ON_NULL_FOR_PRIMITIVES")) {
      return ". It is null, which a primitive cannot hold; use a type such as Integer.";
    }
    if (JsonTimeZoneCheck.HAS_ZONE.equals(e.getOriginalMessage())) {
      return ". It has a time zone; use Instant or OffsetDateTime.";
    }
    if (e instanceof InputCoercionException || e.getCause() instanceof InputCoercionException) {
      return ". The number is out of that type's range; use a wider type.";
    }
    boolean isArray = json.length > 0 && json[0] == '[';
    return isArray && !reader.getValueType().isContainerType()
        ? ". It is an array; use Codec.jsonList."
        : "";
  }

  private static String describePath(JacksonException e) {
    List<JsonMappingException.Reference> path =
        e instanceof JsonMappingException mapping ? mapping.getPath() : List.of();
    String names = path.stream().flatMap(step -> property(step).stream()).collect(joining("."));
    return names.isEmpty() ? "" : ", at '" + names + "'";
  }

  /**
   * Returns the name of a step in an error's path, but only if the class declares that name. The
   * keys of a map are row data, and must not appear in a message.
   */
  private static Optional<String> property(JsonMappingException.Reference step) {
    Object from = step.getFrom();
    if (from == null || step.getFieldName() == null) {
      return Optional.empty();
    }
    JavaType owner = MAPPER.constructType(from instanceof Class<?> type ? type : from.getClass());
    if (owner.isContainerType()) {
      return Optional.empty();
    }
    String field = step.getFieldName().replace("_", "");
    return MAPPER.getDeserializationConfig().introspect(owner).findProperties().stream()
        .filter(each -> each.getName().replace("_", "").equalsIgnoreCase(field))
        .map(BeanPropertyDefinition::getInternalName)
        .findFirst();
  }

  /** Gives {@code addressLine1} the aliases {@code address_line1} and {@code address_line_1}. */
  private static final class ColumnNames extends JacksonAnnotationIntrospector {
    private static final long serialVersionUID = 1L;

    @Override
    public List<PropertyName> findPropertyAliases(Annotated member) {
      List<PropertyName> aliases =
          new ArrayList<>(requireNonNullElse(super.findPropertyAliases(member), List.of()));
      String name = javaName(member);
      for (String boundary :
          List.of("(?<=[a-z0-9])(?=[A-Z])", "(?<=[a-z0-9])(?=[A-Z])|(?<=[a-zA-Z])(?=[0-9])")) {
        String column = name.replaceAll(boundary, "_").toLowerCase(Locale.ROOT);
        if (!column.equalsIgnoreCase(name)) {
          aliases.add(PropertyName.construct(column));
        }
      }
      return aliases;
    }

    private static String javaName(Annotated member) {
      if (member instanceof AnnotatedParameter parameter
          && parameter.getDeclaringClass().isRecord()) {
        RecordComponent[] components = parameter.getDeclaringClass().getRecordComponents();
        return parameter.getIndex() < components.length
            ? components[parameter.getIndex()].getName()
            : "";
      }
      return member instanceof AnnotatedMethod
          ? member.getName().replaceFirst("^(set|get)(?=[A-Z])", "")
          : member.getName();
    }
  }
}
