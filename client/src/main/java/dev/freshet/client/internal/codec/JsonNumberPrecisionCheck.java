package dev.freshet.client.internal.codec;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.exc.InputCoercionException;
import com.fasterxml.jackson.core.util.JsonParserDelegate;
import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.DeserializationConfig;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.deser.BeanDeserializerModifier;
import com.fasterxml.jackson.databind.deser.std.DelegatingDeserializer;
import com.fasterxml.jackson.databind.type.ArrayType;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.Set;

/**
 * Makes {@link JsonCodec} refuse the numbers that Jackson would change to make them fit: 200 as a
 * {@code byte}, 1e100 as a {@code float}, or a whole number that a {@code double} cannot hold. A
 * fraction is still rounded to the nearest {@code float} or {@code double}.
 */
@SuppressWarnings("serial") // Jackson's base classes are Serializable; these are never serialized.
final class JsonNumberPrecisionCheck extends BeanDeserializerModifier {
  private static final Set<Class<?>> TYPES =
      Set.of(byte.class, Byte.class, float.class, Float.class, double.class, Double.class);

  @Override
  public JsonDeserializer<?> modifyDeserializer(
      DeserializationConfig config, BeanDescription type, JsonDeserializer<?> deserializer) {
    return TYPES.contains(type.getBeanClass())
        ? new CheckedNumberDeserializer(deserializer)
        : deserializer;
  }

  @Override
  public JsonDeserializer<?> modifyArrayDeserializer(
      DeserializationConfig config,
      ArrayType array,
      BeanDescription type,
      JsonDeserializer<?> deserializer) {
    Class<?> element = array.getContentType().getRawClass();
    return element.isPrimitive() && TYPES.contains(element)
        ? new CheckedNumberDeserializer(deserializer)
        : deserializer;
  }

  private static final class CheckedNumberDeserializer extends DelegatingDeserializer {
    CheckedNumberDeserializer(JsonDeserializer<?> number) {
      super(number);
    }

    @Override
    protected JsonDeserializer<?> newDelegatingInstance(JsonDeserializer<?> number) {
      return new CheckedNumberDeserializer(number);
    }

    @Override
    public Object deserialize(JsonParser json, DeserializationContext context) throws IOException {
      return super.deserialize(new CheckingParser(json), context);
    }
  }

  private static final class CheckingParser extends JsonParserDelegate {
    CheckingParser(JsonParser json) {
      super(json);
    }

    @Override
    public byte getByteValue() throws IOException {
      int value = getIntValue();
      require(value == (byte) value, byte.class);
      return (byte) value;
    }

    @Override
    public float getFloatValue() throws IOException {
      float value = super.getFloatValue();
      require(representsToken(value), float.class);
      return value;
    }

    @Override
    public double getDoubleValue() throws IOException {
      double value = super.getDoubleValue();
      require(representsToken(value), double.class);
      return value;
    }

    private boolean representsToken(double value) throws IOException {
      if (Double.isInfinite(value)) {
        return false;
      }
      boolean mustBeExact = value == 0 || hasToken(JsonToken.VALUE_NUMBER_INT);
      return !mustBeExact || new BigDecimal(value).compareTo(new BigDecimal(getText())) == 0;
    }

    private void require(boolean fits, Class<?> type) throws InputCoercionException {
      if (!fits) {
        throw new InputCoercionException(this, "out of range", currentToken(), type);
      }
    }
  }
}
