package dev.freshet.core.settings;

/** A mistake in the settings. The message says where it is and how to mend it. */
public final class InvalidSettingsException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** The message must not quote a value that could be a secret. */
  public InvalidSettingsException(String message) {
    super(message);
  }
}
