package dev.freshet.client;

/** The settings are wrong, or do not fit the way that a cache is used. */
public final class SettingsException extends FreshetException {
  private static final long serialVersionUID = 1L;

  /** Creates the exception. */
  public SettingsException(String message) {
    super(message, null);
  }
}
