package dev.freshet.client.internal;

import dev.freshet.client.SettingsException;
import dev.freshet.core.settings.InvalidSettingsException;
import java.util.function.Supplier;

/** Reports a mistake in the settings as the API's {@link SettingsException}. */
public final class SettingsExceptionTranslator {
  private SettingsExceptionTranslator() {}

  public static <T> T translate(Supplier<T> fromSettings) {
    try {
      return fromSettings.get();
    } catch (InvalidSettingsException e) {
      throw new SettingsException(String.valueOf(e.getMessage()));
    }
  }
}
