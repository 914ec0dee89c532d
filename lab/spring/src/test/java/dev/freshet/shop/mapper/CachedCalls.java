package dev.freshet.shop.mapper;

import dev.freshet.shop.plain.Lookups;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Runs the application in a class loader that lacks some libraries. Given its properties and a
 * member's id, it returns what three cached calls gave, and how many of them loaded.
 */
public class CachedCalls implements BiFunction<String[], Integer, List<Object>> {
  @Override
  public List<Object> apply(String[] properties, Integer id) {
    try (ConfigurableApplicationContext application =
        new SpringApplicationBuilder(MapperApplication.class)
            .registerShutdownHook(false)
            .properties(properties)
            .run()) {
      Lookups lookups = application.getBean(Lookups.class);
      Supplier<Object> call = () -> lookups.find(id);
      if (application.containsBean("jdbcTemplate")) {
        lookups.loadWith(
            key ->
                application.containsBean("nameMapper")
                    ? application.getBean(NameMapper.class).name(key)
                    : application
                        .getBean(JdbcTemplate.class)
                        .queryForObject("select name from member where id = ?", String.class, key));
        TransactionTemplate transaction =
            new TransactionTemplate(application.getBean(PlatformTransactionManager.class));
        call = () -> transaction.execute(status -> lookups.find(id));
      } else {
        lookups.loadWith(key -> "old");
      }
      return List.of(call.get(), call.get(), lookups.find(id), lookups.loads());
    }
  }
}
