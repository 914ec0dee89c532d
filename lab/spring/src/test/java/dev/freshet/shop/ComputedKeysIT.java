package dev.freshet.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.jdbc.core.JdbcTemplate;

class ComputedKeysIT {
  public record Search(String name) {}

  public static class Searches {
    private static final AtomicInteger loads = new AtomicInteger();

    private final JdbcTemplate jdbc;

    Searches(JdbcTemplate jdbc) {
      this.jdbc = jdbc;
    }

    @Cacheable(cacheNames = "ids", key = "'name:' + #name")
    public int countWithPrefix(String name) {
      return query(name);
    }

    @Cacheable(cacheNames = "ids", key = "#search.name")
    public int count(Search search) {
      loads.incrementAndGet();
      return query(search.name());
    }

    private int query(String name) {
      return jdbc.queryForObject("select count(*) from customer where name = ?", int.class, name);
    }
  }

  @Test
  void anEntryThatNoChangeNamesLastsOnlyForTheBound_whileAPlainKeyOutlastsIt() {
    try (var shop = Shop.start(Shop.DATABASE, List.of(Searches.class))) {
      Searches searches = shop.getBean(Searches.class);
      int id = Shop.newCustomer();
      assertThat(searches.count(new Search("nobody"))).isZero();
      assertThat(searches.countWithPrefix("renamed")).isZero();

      Shop.DATABASE.execute("update customer set name = 'renamed' where id = " + id);

      await().atMost(Duration.ofSeconds(15)).until(() -> searches.countWithPrefix("renamed") == 1);
      Shop.awaitCaughtUp();
      assertThat(searches.count(new Search("nobody"))).isZero();
      assertThat(Searches.loads).hasValue(1);
    }
  }
}
