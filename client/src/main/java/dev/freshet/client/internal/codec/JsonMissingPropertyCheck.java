package dev.freshet.client.internal.codec;

import static java.util.stream.Collectors.toCollection;

import com.fasterxml.jackson.annotation.JsonFilter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.AnnotationIntrospector;
import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.DeserializationConfig;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.SerializationConfig;
import com.fasterxml.jackson.databind.deser.BeanDeserializerBase;
import com.fasterxml.jackson.databind.deser.BeanDeserializerBuilder;
import com.fasterxml.jackson.databind.deser.BeanDeserializerModifier;
import com.fasterxml.jackson.databind.deser.SettableBeanProperty;
import com.fasterxml.jackson.databind.deser.ValueInstantiator;
import com.fasterxml.jackson.databind.deser.impl.PropertyValueBuffer;
import com.fasterxml.jackson.databind.deser.std.DelegatingDeserializer;
import com.fasterxml.jackson.databind.introspect.AnnotatedMember;
import com.fasterxml.jackson.databind.introspect.BeanPropertyDefinition;
import com.fasterxml.jackson.databind.util.ClassUtil;
import com.fasterxml.jackson.databind.util.NameTransformer;
import com.fasterxml.jackson.databind.util.TokenBuffer;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Makes {@link JsonCodec} reject an object that lacks a property of its record or bean. Jackson
 * would leave null or 0 there, so a misspelled name would silently give wrong values.
 *
 * <p>A row has every column, so all properties of a row's class are required. Any other object may
 * lack the properties that the codec itself may omit when it writes, as under {@code @JsonInclude}.
 */
@SuppressWarnings("serial") // Jackson's base classes are Serializable; these are never serialized.
final class JsonMissingPropertyCheck extends BeanDeserializerModifier {
  /**
   * The key of an {@code ObjectReader} attribute that holds the class of a row. Only readers of
   * table and query caches have the attribute.
   */
  static final Object ROW_CLASS = new Object();

  private final SerializationConfig serializationConfig;

  /** Names a missing property. The exception holds no row data. */
  static final class MissingPropertyException extends JsonMappingException {
    MissingPropertyException(Class<?> owner, String property) {
      super(null, "missing");
      prependPath(owner, property);
    }
  }

  private record PropertyNames(Class<?> owner, Set<String> ofRows, Set<String> ofOthers) {
    Set<String> in(DeserializationContext context) {
      return context.getAttribute(ROW_CLASS) == owner ? ofRows : ofOthers;
    }
  }

  JsonMissingPropertyCheck(SerializationConfig serializationConfig) {
    this.serializationConfig = serializationConfig;
  }

  @Override
  public BeanDeserializerBuilder updateBuilder(
      DeserializationConfig config, BeanDescription type, BeanDeserializerBuilder builder) {
    ValueInstantiator creator = builder.getValueInstantiator();
    if (creator != null && creator.canCreateFromObjectWith()) {
      builder.setValueInstantiator(
          new CheckedCreator(
              creator, names(config, type, BeanPropertyDefinition::hasConstructorParameter)));
    }
    return builder;
  }

  @Override
  public JsonDeserializer<?> modifyDeserializer(
      DeserializationConfig config, BeanDescription type, JsonDeserializer<?> deserializer) {
    if (!(deserializer instanceof BeanDeserializerBase) || type.getBeanClass().isRecord()) {
      return deserializer;
    }
    PropertyNames set =
        names(
            config,
            type,
            each -> !each.hasConstructorParameter() && (each.hasSetter() || each.hasField()));
    return set.ofRows().isEmpty() ? deserializer : new CheckedSetters(deserializer, set);
  }

  private PropertyNames names(
      DeserializationConfig config, BeanDescription type, Predicate<BeanPropertyDefinition> kind) {
    AnnotationIntrospector annotations = config.getAnnotationIntrospector();
    Set<String> ofRows =
        type.findProperties().stream()
            .filter(kind)
            .filter(each -> hasOwnField(annotations, each.getPrimaryMember()))
            .map(BeanPropertyDefinition::getName)
            .collect(toCollection(HashSet::new));
    ofRows.removeAll(
        annotations.findPropertyIgnoralByName(config, type.getClassInfo()).getIgnored());
    JsonTypeInfo subtypes = type.getClassAnnotations().get(JsonTypeInfo.class);
    if (subtypes != null && !subtypes.visible()) {
      ofRows.remove(subtypes.property());
    }
    Set<String> ofOthers = new HashSet<>(ofRows);
    ofOthers.retainAll(alwaysWritten(serializationConfig.introspect(type.getType())));
    return new PropertyNames(type.getBeanClass(), ofRows, ofOthers);
  }

  private static boolean hasOwnField(AnnotationIntrospector annotations, AnnotatedMember member) {
    AnnotationIntrospector.ReferenceProperty reference = annotations.findReferenceType(member);
    return annotations.findUnwrappingNameTransformer(member) == null
        && !Boolean.TRUE.equals(annotations.hasAnySetter(member))
        && (reference == null || !reference.isBackReference());
  }

  private Set<String> alwaysWritten(BeanDescription type) {
    if (serializationConfig.getAnnotationIntrospector().findSerializer(type.getClassInfo()) != null
        || type.getClassAnnotations().has(JsonFilter.class)
        || type.findJsonValueAccessor() != null) {
      return Set.of();
    }
    JsonInclude.Value ofClass =
        type.findPropertyInclusion(
            JsonInclude.Value.construct(JsonInclude.Include.ALWAYS, JsonInclude.Include.ALWAYS));
    return type.findProperties().stream()
        .filter(BeanPropertyDefinition::couldSerialize)
        .filter(
            each ->
                ofClass.withOverrides(each.findInclusion()).getValueInclusion()
                    == JsonInclude.Include.ALWAYS)
        .map(BeanPropertyDefinition::getName)
        .collect(toCollection(HashSet::new));
  }

  /** Checks that a constructor has all its required arguments, just before Jackson calls it. */
  private static final class CheckedCreator extends ValueInstantiator.Delegating {
    private final PropertyNames required;

    CheckedCreator(ValueInstantiator creator, PropertyNames required) {
      super(creator);
      this.required = required;
    }

    @Override
    public Object createFromObjectWith(
        DeserializationContext context,
        SettableBeanProperty[] properties,
        PropertyValueBuffer found)
        throws IOException {
      for (SettableBeanProperty property : properties) {
        if (property == null || found.hasParameter(property)) {
          continue;
        }
        if (required.in(context).contains(property.getName()) && !property.isIgnorable()) {
          throw new MissingPropertyException(required.owner(), property.getName());
        }
        // Jackson would reject a missing optional primitive, as it rejects a null one.
        if (property.getType().isPrimitive()) {
          found.assignParameter(property, ClassUtil.defaultValue(property.getType().getRawClass()));
        }
      }
      return super.createFromObjectWith(context, properties, found);
    }
  }

  /**
   * Checks a bean's setters and fields. Jackson does not record which setters it has called, so
   * this buffers the object and checks the property names first.
   */
  private static final class CheckedSetters extends DelegatingDeserializer {
    private final PropertyNames required;

    CheckedSetters(JsonDeserializer<?> bean, PropertyNames required) {
      super(bean);
      this.required = required;
    }

    @Override
    protected JsonDeserializer<?> newDelegatingInstance(JsonDeserializer<?> bean) {
      return new CheckedSetters(bean, required);
    }

    /**
     * Skips the check, because an unwrapped bean's fields are mixed with its owner's, under other
     * names.
     */
    @Override
    @SuppressWarnings("unchecked")
    public JsonDeserializer<Object> unwrappingDeserializer(NameTransformer names) {
      return (JsonDeserializer<Object>) _delegatee.unwrappingDeserializer(names);
    }

    @Override
    public Object deserialize(JsonParser json, DeserializationContext context) throws IOException {
      if (!(_delegatee instanceof BeanDeserializerBase bean)
          || !(json.hasToken(JsonToken.START_OBJECT) || json.hasToken(JsonToken.FIELD_NAME))) {
        return super.deserialize(json, context);
      }
      Set<String> found = new HashSet<>();
      TokenBuffer object = context.bufferForInputBuffering(json);
      object.writeStartObject();
      for (JsonToken token =
              json.isExpectedStartObjectToken() ? json.nextToken() : json.currentToken();
          token == JsonToken.FIELD_NAME;
          token = json.nextToken()) {
        SettableBeanProperty property = bean.findProperty(json.currentName());
        if (property != null) {
          found.add(property.getName());
        }
        object.copyCurrentStructure(json);
      }
      object.writeEndObject();
      for (String name : required.in(context)) {
        if (!found.contains(name) && bean.findProperty(name) != null) {
          throw new MissingPropertyException(required.owner(), name);
        }
      }
      return super.deserialize(object.asParserOnFirstToken(), context);
    }
  }
}
