package dev.freshet.core.settings;

import static java.util.stream.Collectors.joining;

import io.lettuce.core.RedisURI;
import java.net.URI;
import java.time.Duration;
import java.util.List;

/**
 * The {@code redis} section.
 *
 * @param uris one server, or any nodes of one cluster, which is detected
 * @param timeout how long to wait for a connection or a reply
 */
public record RedisSettings(List<RedisURI> uris, Duration timeout) {
  static RedisSettings read(Setting section) {
    section.allowing("uri", "timeout");
    List<RedisURI> uris =
        section.get("uri").items().stream().map(uri -> uri.parse(RedisSettings::parseUri)).toList();
    if (uris.isEmpty()) {
      throw section.get("uri").problem("missing; give a server, such as redis://localhost:6379");
    }
    return new RedisSettings(
        uris, section.get("timeout").orElse(Scalars::duration, Duration.ofSeconds(1)));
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
    return uris.stream()
        .map(uri -> uri.getHost() == null ? "Redis" : uri.getHost() + ":" + uri.getPort())
        .collect(joining(", "));
  }
}
