package dev.freshet.shop.filtered;

import dev.freshet.shop.plain.Lookups;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.Import;

/** An application whose tenants are kept apart by Hibernate's filters alone. */
@EnableAutoConfiguration
@EnableCaching
@Import(Lookups.class)
public class FilteredApplication {}
