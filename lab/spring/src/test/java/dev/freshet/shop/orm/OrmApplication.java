package dev.freshet.shop.orm;

import dev.freshet.shop.plain.Lookups;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.Import;

/** An application with Hibernate, and the entities of this package. */
@EnableAutoConfiguration
@EnableCaching
@Import(Lookups.class)
public class OrmApplication {}
