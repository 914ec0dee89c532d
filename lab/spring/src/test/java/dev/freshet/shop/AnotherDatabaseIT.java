package dev.freshet.shop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.sandbox.Database;
import dev.freshet.shop.app.Customers;
import org.junit.jupiter.api.Test;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.jdbc.core.JdbcTemplate;

class AnotherDatabaseIT {
  @Test
  void rowsOfACopyAreNotShared_whetherOrNotATransactionReadThem() {
    int first = Shop.newCustomer();
    int second = Shop.newCustomer();
    Database copy = Shop.POSTGRES.createDatabase("copy");
    copy.execute(
        "create table customer (id int primary key, name text); insert into customer values (%d, 'copy'), (%d, 'copy')"
            .formatted(first, second));
    try (var wrong = Shop.start(copy);
        var right = Shop.start(Shop.DATABASE)) {
      Cache cache = wrong.getBean(CacheManager.class).getCache("customers");
      JdbcTemplate jdbc = wrong.getBean(JdbcTemplate.class);
      assertThat(wrong.getBean(Customers.class).find(first).getName()).isEqualTo("copy");
      assertThat(
              cache.get(
                  second,
                  () -> jdbc.queryForObject("select max(name) from customer", String.class)))
          .isEqualTo("copy");

      Customers customers = right.getBean(Customers.class);
      assertThat(customers.find(first).getName()).isEqualTo("old");
      assertThat(customers.find(second).getName()).isEqualTo("old");
    }
  }
}
