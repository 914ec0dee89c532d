package dev.freshet.spring;

import org.springframework.util.ClassUtils;

/**
 * Which optional libraries the application has. A class that imports one of them must not be
 * touched unless its flag is set. Even a method reference to such a class loads it.
 */
final class OptionalLibraries {
  static final boolean SPRING_JDBC = has("org.springframework.jdbc.datasource.ConnectionHolder");
  static final boolean JPA =
      SPRING_JDBC
          && has("jakarta.persistence.EntityManager")
          && has("org.springframework.orm.jpa.EntityManagerHolder");
  static final boolean HIBERNATE = JPA && has("org.hibernate.engine.spi.SessionImplementor");
  static final boolean MYBATIS = has("org.apache.ibatis.session.SqlSessionFactory");
  static final boolean MYBATIS_SPRING = MYBATIS && has("org.mybatis.spring.SqlSessionHolder");
  static final boolean MYSQL_DRIVER =
      has("com.mysql.cj.jdbc.Driver") || has("org.mariadb.jdbc.Driver");
  static final boolean SPRING_DATA_REDIS =
      has("org.springframework.data.redis.cache.RedisCacheManager");

  private OptionalLibraries() {}

  private static boolean has(String type) {
    return ClassUtils.isPresent(type, OptionalLibraries.class.getClassLoader());
  }
}
