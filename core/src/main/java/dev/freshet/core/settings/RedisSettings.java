package dev.freshet.core.settings;

import static java.util.stream.Collectors.joining;

import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import io.lettuce.core.SslVerifyMode;
import io.lettuce.core.StaticCredentialsProvider;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * The {@code redis} section.
 *
 * @param uris one server, its sentinels, or any nodes of one cluster (a cluster is detected
 *     automatically); each URI has its credentials and the timeout
 * @param timeout how long to wait for a connection or a reply
 */
public record RedisSettings(List<RedisURI> uris, Duration timeout, SslOptions tls) {
  static RedisSettings read(SettingNode section) {
    section.allowing(
        "uri", "user", "password", "sentinel-user", "sentinel-password", "tls", "timeout");
    Duration timeout =
        section.get("timeout").orElse(ScalarParsers::duration, Duration.ofSeconds(1));
    List<RedisURI> uris =
        section.get("uri").items().stream().map(uri -> complete(uri, section, timeout)).toList();
    if (uris.isEmpty()) {
      throw section.get("uri").problem("missing; give a server, such as redis://localhost:6379");
    }
    return new RedisSettings(uris, timeout, RedisTlsReader.read(section.get("tls")));
  }

  /** Returns these settings with other keys and authorities, which need a URI that asks for TLS. */
  public RedisSettings withTls(SslOptions options) {
    if (!uris.stream().allMatch(RedisURI::isSsl)) {
      throw new InvalidSettingsException(
          "redis.uri: must begin with rediss:// or rediss-sentinel://, since TLS keys are given");
    }
    return new RedisSettings(uris, timeout, options);
  }

  private static RedisURI complete(SettingNode given, SettingNode section, Duration timeout) {
    RedisURI uri = given.parse(RedisSettings::parseUri);
    if (section.get("tls").isPresent() && !uri.isSsl()) {
      throw given.problem("must begin with rediss:// or rediss-sentinel://, since `tls` is set");
    }
    if (uri.getVerifyMode() != SslVerifyMode.FULL) {
      throw given.problem("must not set verifyPeer; to trust a private authority, set `tls.ca`");
    }
    if (section.get("password").isPresent() && given.text().contains("@")) {
      throw given.problem("holds credentials, and `password` is set as well; keep one of them");
    }
    if (section.get("sentinel-password").isPresent() && uri.getSentinels().isEmpty()) {
      throw given.problem("must begin with redis-sentinel://, since `sentinel-password` is set");
    }
    uri.setTimeout(timeout);
    logIn(uri, section.get("user"), section.get("password"));
    for (RedisURI sentinel : uri.getSentinels()) {
      sentinel.setTimeout(timeout);
      logIn(sentinel, section.get("sentinel-user"), section.get("sentinel-password"));
    }
    return uri;
  }

  @SuppressWarnings(
      "deprecation") // Its successors are missing from Lettuce 6, which Spring Boot 3 brings.
  private static void logIn(RedisURI uri, SettingNode user, SettingNode password) {
    if (user.isPresent() || password.isPresent()) {
      uri.setCredentialsProvider(
          new StaticCredentialsProvider(
              user.isPresent() ? user.text() : null, password.verbatim().toCharArray()));
    }
  }

  /** Parses a URI without ever quoting it, since it may hold a password. */
  public static RedisURI parseUri(String text) {
    try {
      URI uri = URI.create(text);
      // A `#`, `?` or `/` in a password ends the authority early, so that part of it is the host.
      String authority = String.valueOf(uri.getRawAuthority());
      boolean endsEarly =
          uri.getRawAuthority() != null
              && text.lastIndexOf('@')
                  >= text.indexOf(authority, text.indexOf("//")) + authority.length();
      if (endsEarly || (uri.getHost() == null && authority.contains("@") && !text.contains(","))) {
        throw new IllegalArgumentException("ambiguous authority");
      }
      return RedisURI.create(uri);
    } catch (IllegalArgumentException | IllegalStateException e) {
      throw new IllegalArgumentException(
          "expected a URI such as redis://localhost:6379, with special characters in a password"
              + " percent-encoded, and any @ after the host written as %40");
    }
  }

  @Override
  public String toString() {
    return uris.stream()
        .flatMap(uri -> uri.getSentinels().isEmpty() ? Stream.of(uri) : uri.getSentinels().stream())
        .map(uri -> uri.getHost() == null ? "Redis" : uri.getHost() + ":" + uri.getPort())
        .collect(joining(", "));
  }
}
