package dev.freshet.client.internal.codec;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.BeanProperty;
import com.fasterxml.jackson.databind.DeserializationConfig;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.deser.BeanDeserializerModifier;
import com.fasterxml.jackson.databind.deser.std.DelegatingDeserializer;
import java.io.IOException;
import java.sql.Timestamp;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.util.Calendar;
import java.util.Date;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Keeps {@link JsonCodec} from shifting dates and times, which Jackson does by taking UTC wherever
 * one side has no zone.
 *
 * <p>A value without a zone is read into {@link Date}, its SQL subclasses and {@link Calendar} in
 * the JVM's zone, as JDBC reads it. A value with a zone is refused for {@link LocalDate} and {@link
 * LocalDateTime}, since there is no right zone to show it in. A property with a pattern or a zone
 * of its own in {@code @JsonFormat} is left to Jackson.
 */
final class JsonTimeZoneCheck extends BeanDeserializerModifier {
  private static final long serialVersionUID = 1L;

  static final String HAS_ZONE = "The value has a time zone";

  private static final Set<Class<?>> TYPES =
      Set.of(
          Date.class,
          java.sql.Date.class,
          Timestamp.class,
          Calendar.class,
          LocalDate.class,
          LocalDateTime.class);

  private static final Pattern WITHOUT_ZONE =
      Pattern.compile("[-+]?\\d+-\\d\\d-\\d\\d(T[\\d:.]+)?");

  @Override
  public JsonDeserializer<?> modifyDeserializer(
      DeserializationConfig config, BeanDescription type, JsonDeserializer<?> standard) {
    return TYPES.contains(type.getBeanClass())
        ? new ZoneAwareDeserializer(standard, type.getBeanClass())
        : standard;
  }

  private static final class ZoneAwareDeserializer extends DelegatingDeserializer {
    private static final long serialVersionUID = 1L;

    private final Class<?> type;

    ZoneAwareDeserializer(JsonDeserializer<?> standard, Class<?> type) {
      super(standard);
      this.type = type;
    }

    @Override
    protected JsonDeserializer<?> newDelegatingInstance(JsonDeserializer<?> standard) {
      return new ZoneAwareDeserializer(standard, type);
    }

    @Override
    public JsonDeserializer<?> createContextual(
        DeserializationContext context, BeanProperty property) throws JsonMappingException {
      JsonDeserializer<?> checked = super.createContextual(context, property);
      JsonFormat.Value format = findFormatOverrides(context, property, type);
      return format.hasPattern() || format.hasTimeZone() ? checked.getDelegatee() : checked;
    }

    @Override
    public Object deserialize(JsonParser parser, DeserializationContext context)
        throws IOException {
      String text = parser.hasToken(JsonToken.VALUE_STRING) ? parser.getText() : "";
      boolean isLocalType = type == LocalDate.class || type == LocalDateTime.class;
      try {
        if (isLocalType && text.endsWith("Z")) {
          return context.reportInputMismatch(this, HAS_ZONE);
        } else if (!isLocalType && WITHOUT_ZONE.matcher(text).matches()) {
          return inJvmZone(
              text.contains("T")
                  ? LocalDateTime.parse(text)
                  : LocalDate.parse(text).atStartOfDay());
        } else if (type == Timestamp.class && text.endsWith("Z")) {
          // Jackson would drop the microseconds.
          return Timestamp.from(requireFitsDate(OffsetDateTime.parse(text).toInstant()));
        }
      } catch (DateTimeException | ArithmeticException e) {
        return context.reportInputMismatch(this, "The value is not a date of this type");
      }
      return super.deserialize(parser, context);
    }

    private Object inJvmZone(LocalDateTime local) {
      Instant unused = requireFitsDate(local.atZone(ZoneId.systemDefault()).toInstant());
      Timestamp timestamp = Timestamp.valueOf(local);
      if (type == java.sql.Date.class) {
        return java.sql.Date.valueOf(local.toLocalDate());
      }
      return type == Calendar.class
          ? new Calendar.Builder().setInstant(timestamp).build()
          : timestamp;
    }

    /** Throws for the extremes that stand for PostgreSQL's infinities. */
    private static Instant requireFitsDate(Instant instant) {
      long unused = instant.toEpochMilli();
      return instant;
    }
  }
}
