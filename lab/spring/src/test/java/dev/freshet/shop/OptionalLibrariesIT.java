package dev.freshet.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.DatabaseEngine;
import dev.freshet.shop.mapper.CachedCalls;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Each case starts an application with only some of the optional libraries on its class path. */
class OptionalLibrariesIT {
  enum Library {
    SPRING_JDBC("org.springframework.jdbc.core.JdbcTemplate", "spring-(boot-)?jdbc-.*"),
    JPA("jakarta.persistence.EntityManager", "jakarta.persistence-api-.*"),
    SPRING_ORM("org.springframework.orm.jpa.EntityManagerHolder", "spring-(orm|boot-jpa)-.*"),
    HIBERNATE("org.hibernate.Session", "(spring-boot-)?hibernate-.*"),
    MYBATIS("org.apache.ibatis.session.SqlSession", "mybatis-.*"),
    SPRING_DATA("org.springframework.data.redis.cache.RedisCache", "spring-(boot-)?data-.*"),
    ACTUATOR(
        "org.springframework.boot.actuate.endpoint.EndpointId", "spring-boot-(actuator|health)-.*"),
    MICROMETER(
        "io.micrometer.core.instrument.Meter",
        "micrometer-(core|jakarta9)-.*|spring-boot-micrometer-.*"),
    POSTGRESQL("org.postgresql.Driver", "postgresql-.*"),
    MYSQL("com.mysql.cj.jdbc.Driver", "mysql-connector-.*"),
    MARIADB("org.mariadb.jdbc.Driver", "mariadb-java-client-.*");

    private final String type;
    private final String jars;

    Library(String type, String jars) {
      this.type = type;
      this.jars = jars;
    }
  }

  static Stream<Arguments> applications() {
    return Stream.of(
        arguments(DatabaseEngine.POSTGRESQL, EnumSet.noneOf(Library.class)),
        arguments(DatabaseEngine.POSTGRESQL, EnumSet.of(Library.SPRING_JDBC, Library.POSTGRESQL)),
        arguments(
            DatabaseEngine.MYSQL,
            EnumSet.of(Library.SPRING_JDBC, Library.MYSQL, Library.MYBATIS, Library.MICROMETER)),
        arguments(
            DatabaseEngine.MARIADB,
            EnumSet.of(Library.SPRING_JDBC, Library.MARIADB, Library.MYBATIS, Library.ACTUATOR)),
        arguments(
            DatabaseEngine.POSTGRESQL,
            EnumSet.of(Library.SPRING_JDBC, Library.POSTGRESQL, Library.JPA, Library.SPRING_ORM)),
        arguments(
            DatabaseEngine.POSTGRESQL,
            EnumSet.of(Library.SPRING_JDBC, Library.POSTGRESQL, Library.JPA, Library.HIBERNATE)));
  }

  @ParameterizedTest
  @MethodSource("applications")
  @SuppressWarnings("unchecked") // The class is CachedCalls, in another loader.
  void aCachedMethodFillsAndHits_inATransactionThatMayWrite(
      DatabaseEngine engine, Set<Library> present) throws Exception {
    assumeTrue(engine.isAvailable());
    Database database = Standalone.newDatabase(engine);
    int id = Standalone.newMember(database);
    Set<Library> absent = EnumSet.allOf(Library.class);
    absent.removeAll(present);
    ClassLoader own = Thread.currentThread().getContextClassLoader();
    // It stays open, since the drivers' threads outlive the application.
    ClassLoader isolated =
        new URLClassLoader(without(absent), ClassLoader.getPlatformClassLoader());
    for (Library library : absent) {
      assertThatThrownBy(() -> isolated.loadClass(library.type))
          .isInstanceOf(ClassNotFoundException.class);
    }
    Thread.currentThread().setContextClassLoader(isolated);
    try {
      var calls =
          (BiFunction<String[], Integer, List<Object>>)
              isolated.loadClass(CachedCalls.class.getName()).getConstructor().newInstance();

      assertThat(calls.apply(Standalone.properties(database), id))
          .containsExactly("old", "old", "old", 1);
    } finally {
      Thread.currentThread().setContextClassLoader(own);
    }
  }

  private static URL[] without(Set<Library> absent) throws Exception {
    List<URL> kept = new ArrayList<>();
    for (String path : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      File file = new File(path);
      if (absent.stream().noneMatch(library -> file.getName().matches(library.jars))) {
        kept.add(file.toURI().toURL());
      }
    }
    return kept.toArray(URL[]::new);
  }
}
