package dev.freshet.shop.mapper;

import dev.freshet.shop.plain.Lookups;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.Import;

/** An application that reads with MyBatis or JdbcTemplate, and has no JPA. */
@EnableAutoConfiguration(
    excludeName = {
      "org.springframework.boot.autoconfigure.orm.jpa.HibernateJpaAutoConfiguration",
      "org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration"
    })
@EnableCaching
@Import(Lookups.class)
public class MapperApplication {}
