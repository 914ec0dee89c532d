package dev.freshet.core.settings;

import io.lettuce.core.RedisURI;
import java.net.URI;
import java.time.Duration;

/**
 * The {@code redis} section.
 *
 * @param uri any one node; a cluster is detected
 * @param timeout how long to wait for a connection or a reply
 */
public record RedisSettings(RedisURI uri, Duration timeout) {
  static RedisSettings read(Setting section) {
    section.allowing("uri", "timeout");
    return new RedisSettings(
        section.get("uri").parse(RedisSettings::parseUri),
        section.get("timeout").orElse(Scalars::duration, Duration.ofSeconds(1)));
  }

  /** Parses a URI without ever quoting it, since it may hold a password. */
  public static RedisURI parseUri(String text) {
    try {
      URI uri = URI.create(text);
      if (uri.getHost() == null
          && String.valueOf(uri.getRawAuthority()).contains("@")
          && !text.contains(",")) {
        throw new IllegalArgumentException("ambiguous authority");
      }
      return RedisURI.create(uri);
    } catch (IllegalArgumentException | IllegalStateException e) {
      throw new IllegalArgumentException(
          "expected a URI such as redis://localhost:6379, with special characters in a password"
              + " percent-encoded");
    }
  }

  @Override
  public String toString() {
    return uri.getHost() == null ? "Redis" : uri.getHost() + ":" + uri.getPort();
  }
}
