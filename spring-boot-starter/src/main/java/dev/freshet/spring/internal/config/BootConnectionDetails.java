package dev.freshet.spring.internal.config;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * A bean of Boot's connection details for Redis, as Testcontainers, Docker Compose and cloud
 * bindings provide. It is read by reflection, because Boot 3 and Boot 4 name the interface
 * differently.
 */
record BootConnectionDetails(Object bean) {
  private static final List<String> INTERFACES =
      List.of(
          "org.springframework.boot.autoconfigure.data.redis.RedisConnectionDetails",
          "org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails");

  /**
   * Leaves out the bean that Boot derives from its properties, since that one does not show whether
   * they ask for TLS.
   */
  static Optional<BootConnectionDetails> find(
      ListableBeanFactory beans, @Nullable ClassLoader classes) {
    return INTERFACES.stream()
        .filter(name -> ClassUtils.isPresent(name, classes))
        .<Object>flatMap(
            name ->
                Stream.ofNullable(
                    beans
                        .getBeanProvider(ClassUtils.resolveClassName(name, classes))
                        .getIfUnique()))
        .filter(
            bean ->
                !bean.getClass()
                    .getName()
                    .matches("org\\.springframework\\.boot\\..*\\.Properties\\w+"))
        .findFirst()
        .map(BootConnectionDetails::new);
  }

  BootRedisAddress address() {
    Optional<Object> sentinel = get(bean, "Sentinel");
    Optional<Object> standalone = get(bean, "Standalone");
    return new BootRedisAddress(
        null,
        standalone.map(server -> text(server, "Host")).orElse(""),
        standalone.map(server -> number(server, "Port")).orElse(0),
        sentinel.or(() -> standalone).map(server -> number(server, "Database")).orElse(0),
        text(bean, "Username"),
        text(bean, "Password"),
        new BootRedisAddress.BootSsl(sslBundle().isPresent(), null),
        sentinel
            .map(
                each ->
                    new BootRedisAddress.BootSentinel(
                        text(each, "Master"),
                        nodesOf(each),
                        text(each, "Username"),
                        text(each, "Password")))
            .orElse(null),
        get(bean, "Cluster")
            .map(each -> new BootRedisAddress.BootCluster(nodesOf(each)))
            .orElse(null));
  }

  /** Boot 4 has the bundle on the details, and Boot 3 on the part that is in use. */
  Optional<SslBundle> sslBundle() {
    return Stream.concat(
            Stream.of(bean),
            Stream.of("Sentinel", "Cluster", "Standalone")
                .flatMap(part -> get(bean, part).stream()))
        .flatMap(holder -> get(holder, "SslBundle").stream())
        .findFirst()
        .map(SslBundle.class::cast);
  }

  private static List<String> nodesOf(Object group) {
    return ((List<?>) get(group, "Nodes").orElse(List.of()))
        .stream()
            .map(
                node ->
                    BootRedisAddress.addressOf(
                        (String) call(node, "host").orElseThrow(),
                        (Integer) call(node, "port").orElseThrow()))
            .toList();
  }

  private static String text(Object holder, String property) {
    return (String) get(holder, property).orElse("");
  }

  private static int number(Object holder, String property) {
    return (Integer) get(holder, property).orElse(0);
  }

  private static Optional<Object> get(Object holder, String property) {
    return call(holder, "get" + property);
  }

  private static Optional<Object> call(Object target, String name) {
    Method method = ReflectionUtils.findMethod(target.getClass(), name);
    if (method == null) {
      return Optional.empty();
    }
    ReflectionUtils.makeAccessible(method);
    return Optional.ofNullable(ReflectionUtils.invokeMethod(method, target));
  }
}
