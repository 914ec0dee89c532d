package dev.freshet.spring.internal.codec;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamWriteConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.jsontype.impl.LaissezFaireSubTypeValidator;
import com.fasterxml.jackson.datatype.jdk8.Jdk8Module;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import dev.freshet.core.entry.CacheEntry;
import java.io.Serializable;
import java.util.Date;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Builds the mapper behind {@link TypedJsonCodec}. It writes an object's fields, and sets them
 * again without calling any constructor but a record's. Getters and Jackson's annotations describe
 * an object to the outside, and so play no part.
 */
final class FieldJsonMapper {
  /** An object that refers back to itself reaches this depth at once, and is refused. */
  private static final int MAX_DEPTH = 200;

  private FieldJsonMapper() {}

  static JsonMapper build(@Nullable ClassLoader classes, DeserializationAllowList allowList) {
    return JsonMapper.builder(
            JsonFactory.builder()
                .streamWriteConstraints(
                    StreamWriteConstraints.builder().maxNestingDepth(MAX_DEPTH).build())
                .streamReadConstraints(
                    StreamReadConstraints.builder()
                        .maxNestingDepth(MAX_DEPTH)
                        .maxStringLength(CacheEntry.MAX_VALUE_BYTES)
                        .build())
                .build())
        .disable(MapperFeature.USE_ANNOTATIONS, MapperFeature.USE_GETTERS_AS_SETTERS)
        .visibility(PropertyAccessor.ALL, JsonAutoDetect.Visibility.NONE)
        .visibility(PropertyAccessor.FIELD, JsonAutoDetect.Visibility.ANY)
        .disable(
            SerializationFeature.FAIL_ON_EMPTY_BEANS,
            SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
        .enable(SerializationFeature.WRITE_DATES_WITH_ZONE_ID)
        .disable(DeserializationFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
        .withConfigOverride(
            java.sql.Date.class,
            date -> date.setFormat(JsonFormat.Value.forShape(JsonFormat.Shape.NUMBER)))
        .addModules(new JavaTimeModule(), new Jdk8Module(), new PlainObjectsModule(allowList))
        .setDefaultTyping(
            new OpenTypeResolverBuilder()
                .init(JsonTypeInfo.Id.CUSTOM, new ShapedTypeIds(classes, allowList))
                .inclusion(JsonTypeInfo.As.WRAPPER_ARRAY))
        .build();
  }

  /**
   * Writes a value's class wherever the declared type leaves it open. {@link ShapedTypeIds} checks
   * what is read.
   */
  private static final class OpenTypeResolverBuilder
      extends ObjectMapper.DefaultTypeResolverBuilder {
    private static final long serialVersionUID = 1L;

    /** A field of one of these types usually holds a subclass. */
    private static final Set<Class<?>> OPEN_JDK_TYPES =
        Set.of(Object.class, Serializable.class, Number.class, Date.class);

    OpenTypeResolverBuilder() {
      super(ObjectMapper.DefaultTyping.JAVA_LANG_OBJECT, LaissezFaireSubTypeValidator.instance);
    }

    /** No annotations are read, so there is no default to take. */
    @Override
    public ObjectMapper.DefaultTypeResolverBuilder withDefaultImpl(Class<?> type) {
      return this;
    }

    @Override
    public boolean useForType(JavaType type) {
      return OPEN_JDK_TYPES.contains(type.getRawClass())
          || (type.isAbstract()
              && !type.isContainerType()
              && !type.isEnumType()
              && !ClassShapes.isFromJdk(type.getRawClass()));
    }
  }
}
