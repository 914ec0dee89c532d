package dev.freshet.spring;

import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The properties under {@code freshet.session}.
 *
 * @param enabled Whether each web request reads its own writes.
 * @param secret Secret of at least 16 characters that all instances share. With it, a signed cookie
 *     lets a user's later requests read their writes too.
 */
@ConfigurationProperties("freshet.session")
record SessionProperties(@DefaultValue("true") boolean enabled, @Nullable String secret) {
  @Override
  public String toString() {
    return "SessionProperties[enabled=" + enabled + "]";
  }
}
