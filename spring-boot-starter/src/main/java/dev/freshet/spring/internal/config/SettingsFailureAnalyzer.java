package dev.freshet.spring.internal.config;

import dev.freshet.client.SettingsException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Shows a mistake in the settings without a stack trace. */
final class SettingsFailureAnalyzer extends AbstractFailureAnalyzer<SettingsException> {
  @Override
  protected FailureAnalysis analyze(Throwable failure, SettingsException cause) {
    return new FailureAnalysis(
        cause.getMessage(),
        "Correct the setting in your properties under `freshet`, or in the file that"
            + " freshet.settings names.",
        cause);
  }
}
