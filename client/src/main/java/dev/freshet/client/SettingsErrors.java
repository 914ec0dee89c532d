package dev.freshet.client;

import dev.freshet.core.settings.InvalidSettings;
import java.util.function.Supplier;
/** Reports a mistake in the settings as the API's {@link SettingsException}. */
final class SettingsErrors {
  private SettingsErrors() {}

  static <T> T checked(Supplier<T> fromSettings) {
    try {
      return fromSettings.get();
    } catch (InvalidSettings e) {
      throw new SettingsException(String.valueOf(e.getMessage()));
    }
  }}
