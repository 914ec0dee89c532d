package dev.freshet.spring.internal.codec;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.KeyDeserializer;
import com.fasterxml.jackson.databind.SerializationConfig;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.deser.ValueInstantiator;
import com.fasterxml.jackson.databind.deser.std.FromStringDeserializer;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.BeanPropertyWriter;
import com.fasterxml.jackson.databind.ser.BeanSerializerModifier;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializerBase;
import com.fasterxml.jackson.databind.type.CollectionType;
import com.fasterxml.jackson.databind.type.MapType;
import java.io.IOException;
import java.io.InvalidClassException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URL;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.BaseStream;
import java.util.stream.Stream;
import org.springframework.objenesis.SpringObjenesis;
import org.springframework.util.ReflectionUtils;

/** Limits Jackson to objects that are nothing but their fields, and that are of allowed classes. */
final class PlainObjectsModule extends SimpleModule {
  private static final long serialVersionUID = 1L;

  /** Reading one of these would run a class's code or look a host up. */
  private static final List<Class<?>> UNREADABLE =
      List.of(Class.class, URL.class, InetAddress.class, InetSocketAddress.class);

  private final transient DeserializationAllowList allowList;

  PlainObjectsModule(DeserializationAllowList allowList) {
    super("freshet-plain-objects");
    this.allowList = allowList;
    addAbstractTypeMapping(Set.class, LinkedHashSet.class);
    setSerializerModifier(new ActiveObjectGuard());
    UNREADABLE.forEach(this::refuseToRead);
    // Jackson's own form of a timestamp ends at the millisecond.
    addSerializer(Timestamp.class, new TimestampSerializer());
    addDeserializer(Timestamp.class, new TimestampDeserializer());
  }

  @Override
  public void setupModule(SetupContext context) {
    super.setupModule(context);
    context.addBeanSerializerModifier(new TypeArgumentKeeper());
    context.addValueInstantiators(
        (config, bean, usual) ->
            ClassShapes.isFromJdk(bean.getBeanClass())
                    || bean.getBeanClass().isRecord()
                    || bean.getType().isAbstract()
                    || bean.getType().isEnumType()
                ? usual
                : new BlankInstantiator(bean.getBeanClass()));
  }

  private <T> void refuseToRead(Class<T> type) {
    addDeserializer(
        type,
        new JsonDeserializer<T>() {
          @Override
          public T deserialize(JsonParser in, DeserializationContext context) throws IOException {
            throw notPlain(type);
          }
        });
    addKeyDeserializer(
        type,
        new KeyDeserializer() {
          @Override
          public Object deserializeKey(String key, DeserializationContext context)
              throws IOException {
            throw notPlain(type);
          }
        });
  }

  private static DamagedValueException notPlain(Class<?> type) {
    return new DamagedValueException(type.getName() + " is more than plain data");
  }

  private static final class TimestampSerializer extends ToStringSerializerBase {
    private static final long serialVersionUID = 1L;

    TimestampSerializer() {
      super(Timestamp.class);
    }

    @Override
    public String valueToString(Object timestamp) {
      return ((Timestamp) timestamp).toInstant().toString();
    }
  }

  private static final class TimestampDeserializer extends FromStringDeserializer<Timestamp> {
    private static final long serialVersionUID = 1L;

    TimestampDeserializer() {
      super(Timestamp.class);
    }

    @Override
    protected Timestamp _deserialize(String text, DeserializationContext context) {
      return Timestamp.from(Instant.parse(text));
    }
  }

  /**
   * Jackson reads a field with its declared type arguments, but by default writes it without them.
   */
  private static final class TypeArgumentKeeper extends BeanSerializerModifier {
    private static final long serialVersionUID = 1L;

    @Override
    public List<BeanPropertyWriter> changeProperties(
        SerializationConfig config, BeanDescription bean, List<BeanPropertyWriter> fields) {
      fields.stream()
          .filter(field -> field.getType().hasGenericTypes())
          .forEach(field -> field.setNonTrivialBaseType(field.getType()));
      return fields;
    }
  }

  /** Makes an object whose fields are all unset. */
  private final class BlankInstantiator extends ValueInstantiator.Base {
    private static final long serialVersionUID = 1L;
    private static final SpringObjenesis OBJENESIS = new SpringObjenesis();

    BlankInstantiator(Class<?> type) {
      super(type);
    }

    @Override
    public boolean canCreateUsingDefault() {
      return true;
    }

    @Override
    public Object createUsingDefault(DeserializationContext context) throws IOException {
      if (!allowList.includes(getValueClass())) {
        throw new InvalidClassException(getValueClass().getName(), "not allowed");
      }
      return OBJENESIS.newInstance(getValueClass());
    }
  }

  /**
   * Refuses an object that is more than its fields, before anything of it is read: a proxy or a
   * collection that may load lazily, a stream that reading would use up, and a class that restores
   * itself in its own way.
   */
  private final class ActiveObjectGuard extends BeanSerializerModifier {
    private static final long serialVersionUID = 1L;
    private static final Set<String> RESTORING_METHODS =
        Set.of("readObject", "readResolve", "readExternal", "writeReplace");

    @Override
    public JsonSerializer<?> modifySerializer(
        SerializationConfig config, BeanDescription bean, JsonSerializer<?> usual) {
      Class<?> type = bean.getBeanClass();
      boolean active =
          !ClassShapes.isFromJdk(type)
              && !Enum.class.isAssignableFrom(type)
              && (type.isSynthetic()
                  || Proxy.isProxyClass(type)
                  || type.getName().contains("$$")
                  || Stream.of(ReflectionUtils.getAllDeclaredMethods(type))
                      .map(Method::getName)
                      .anyMatch(RESTORING_METHODS::contains));
      if (active
          || BaseStream.class.isAssignableFrom(type)
          || Iterator.class.isAssignableFrom(type)) {
        return refusal(type);
      }
      if (!ClassShapes.isFromJdk(type)) {
        allowList.add(type);
      }
      return usual;
    }

    @Override
    public JsonSerializer<?> modifyCollectionSerializer(
        SerializationConfig config,
        CollectionType type,
        BeanDescription bean,
        JsonSerializer<?> usual) {
      return ClassShapes.isFromJdk(type.getRawClass()) ? usual : refusal(type.getRawClass());
    }

    @Override
    public JsonSerializer<?> modifyMapSerializer(
        SerializationConfig config, MapType type, BeanDescription bean, JsonSerializer<?> usual) {
      return ClassShapes.isFromJdk(type.getRawClass()) ? usual : refusal(type.getRawClass());
    }

    private static JsonSerializer<Object> refusal(Class<?> type) {
      return new JsonSerializer<>() {
        @Override
        public void serialize(Object value, JsonGenerator out, SerializerProvider provider)
            throws IOException {
          throw notPlain(type);
        }
      };
    }
  }
}
