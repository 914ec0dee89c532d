package dev.freshet.spring.internal.config;

import static java.util.Objects.requireNonNullElse;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.StringUtils;

/**
 * Where Spring Boot's configuration says that Redis is: the properties under {@code
 * spring.data.redis} that concern the connection. They are bound here, because the application need
 * not have Spring Data Redis.
 */
record BootRedisAddress(
    @Nullable String url,
    @DefaultValue("localhost") String host,
    @DefaultValue("6379") int port,
    @DefaultValue("0") int database,
    @Nullable String username,
    @Nullable String password,
    @DefaultValue BootSsl ssl,
    @Nullable BootSentinel sentinel,
    @Nullable BootCluster cluster) {

  /** A bundle turns TLS on, unless {@code enabled} is false. */
  record BootSsl(@Nullable Boolean enabled, @Nullable String bundle) {}

  record BootSentinel(
      @Nullable String master,
      @DefaultValue List<String> nodes,
      @Nullable String username,
      @Nullable String password) {}

  record BootCluster(@DefaultValue List<String> nodes) {}

  boolean usesTls() {
    return requireNonNullElse(ssl.enabled(), StringUtils.hasLength(ssl.bundle()))
        || (url != null && url.startsWith("rediss:"));
  }

  /**
   * Returns the section {@code redis} of Freshet's settings. As in Boot, sentinels or a cluster
   * come before a single server.
   */
  Map<String, Object> toSection() {
    Map<String, Object> section = new LinkedHashMap<>();
    String scheme = usesTls() ? "rediss" : "redis";
    if (StringUtils.hasLength(url) && sentinel == null && cluster == null) {
      return Map.of("uri", url.replaceFirst("^redis:", scheme + ":"));
    } else if (sentinel != null) {
      section.put(
          "uri",
          "%s-sentinel://%s/%d#%s"
              .formatted(
                  scheme,
                  String.join(",", sentinel.nodes()),
                  database,
                  requireNonNullElse(sentinel.master(), "")));
      putLogin(section, "sentinel-", sentinel.username(), sentinel.password());
    } else if (cluster != null) {
      section.put("uri", cluster.nodes().stream().map(node -> scheme + "://" + node).toList());
    } else {
      section.put("uri", "%s://%s/%d".formatted(scheme, addressOf(host, port), database));
    }
    putLogin(section, "", username, password);
    return section;
  }

  static String addressOf(String host, int port) {
    return (host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host) + ":" + port;
  }

  private static void putLogin(
      Map<String, Object> section,
      String prefix,
      @Nullable String user,
      @Nullable String password) {
    if (StringUtils.hasLength(password)) {
      section.put(prefix + "password", password);
      if (StringUtils.hasLength(user)) {
        section.put(prefix + "user", user);
      }
    }
  }
}
