package dev.freshet.spring.internal.config;

import static java.util.stream.Collectors.joining;

import dev.freshet.client.SettingsException;
import java.lang.reflect.RecordComponent;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.context.properties.bind.handler.NoUnboundElementsBindHandler;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.ConfigurationPropertyState;
import org.springframework.boot.context.properties.source.UnboundElementsSourceFilter;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.core.env.Environment;
import org.springframework.util.ReflectionUtils;

/**
 * Binds {@link DeploymentProperties}, and turns them into a tree that is shaped like the settings
 * file.
 */
final class SettingsPropertyBinder {
  /**
   * The key under which a single value stands where a section may too, as in {@code fold: lower}.
   */
  private static final String SINGLE_VALUE = "";

  /** Spring's YAML reader turns their {@code off} into {@code false}. */
  private static final Set<String> MAY_BE_OFF = Set.of("near", "hot-above");

  private final Environment environment;
  private final Binder binder;

  SettingsPropertyBinder(Environment environment) {
    this.environment = environment;
    ApplicationConversionService conversions = new ApplicationConversionService();
    conversions.addConverter(
        String.class, Map.class, text -> text.isEmpty() ? Map.of() : Map.of(SINGLE_VALUE, text));
    // By default, a placeholder without a value would stay in the text, and might be sent as a
    // password.
    this.binder =
        new Binder(
            ConfigurationPropertySources.get(environment),
            value ->
                value instanceof String text
                    ? environment.resolveRequiredPlaceholders(text)
                    : value,
            conversions);
  }

  /**
   * Returns a property that would replace a setting of a file. An environment variable may be meant
   * for the file's references.
   */
  Optional<String> findSettingProperty() {
    for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
      for (String setting :
          List.of("freshet.name", "freshet.watch", "freshet.redis", "freshet.caches")) {
        ConfigurationPropertyName name = ConfigurationPropertyName.of(setting);
        if (new UnboundElementsSourceFilter().apply(source)
            && (source.getConfigurationProperty(name) != null
                || source.containsDescendantOf(name) == ConfigurationPropertyState.PRESENT)) {
          return Optional.of(setting);
        }
      }
    }
    return Optional.empty();
  }

  /**
   * Returns the settings under {@code freshet}. A misspelt name within their sections is an error.
   */
  Map<String, Object> bindTree() {
    BindHandler strict =
        new NoUnboundElementsBindHandler(BindHandler.DEFAULT, new UnboundElementsSourceFilter());
    bind("freshet.redis", Bindable.of(DeploymentProperties.RedisProperties.class), strict);
    bind("freshet.caches", Bindable.mapOf(String.class, CacheProperties.class), strict);
    return bind("freshet", Bindable.of(DeploymentProperties.class), BindHandler.DEFAULT)
        .map(SettingsPropertyBinder::sectionOf)
        .orElseGet(LinkedHashMap::new);
  }

  BootRedisAddress bindBootRedis() {
    return bind("spring.data.redis", Bindable.of(BootRedisAddress.class), BindHandler.DEFAULT)
        .orElseGet(() -> binder.bindOrCreate("spring.data.redis", BootRedisAddress.class));
  }

  /**
   * Binds an object. The failure names properties only, because Spring's own report would show a
   * password's value.
   */
  private <T> Optional<T> bind(String prefix, Bindable<T> type, BindHandler handler) {
    try {
      return Optional.ofNullable(binder.bind(prefix, type, handler).orElse(null));
    } catch (BindException e) {
      throw new SettingsException(
          e.getCause() instanceof UnboundConfigurationPropertiesException unbound
              ? unbound.getUnboundProperties().stream()
                  .map(property -> property.getName().toString())
                  .collect(joining(", ", "", ": unknown property"))
              : e.getName() + ": has a placeholder without a value, or a value of the wrong kind");
    }
  }

  private static Map<String, Object> sectionOf(Record properties) {
    Map<String, Object> section = new LinkedHashMap<>();
    for (RecordComponent component : properties.getClass().getRecordComponents()) {
      String name = component.getName().replaceAll("([A-Z])", "-$1").toLowerCase(Locale.ROOT);
      Object value = ReflectionUtils.invokeMethod(component.getAccessor(), properties);
      if (value != null && !value.equals("")) {
        section.put(
            name, MAY_BE_OFF.contains(name) && value.equals("false") ? "off" : nodeOf(value));
      }
    }
    return section;
  }

  private static Object nodeOf(Object value) {
    if (value instanceof Record properties) {
      return sectionOf(properties);
    } else if (value instanceof List<?> items) {
      return items.stream().map(SettingsPropertyBinder::nodeOf).toList();
    } else if (value instanceof Map<?, ?> entries) {
      Map<Object, Object> section = new LinkedHashMap<>();
      entries.forEach((name, child) -> section.put(name, nodeOf(child)));
      return section.getOrDefault(SINGLE_VALUE, section);
    }
    return value;
  }
}
