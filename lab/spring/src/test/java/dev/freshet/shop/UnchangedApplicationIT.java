package dev.freshet.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.shop.app.Customers;
import org.junit.jupiter.api.Test;
import org.springframework.context.ConfigurableApplicationContext;

class UnchangedApplicationIT {
  @Test
  void anEvictRuleDeletesTheKeysOfSpringDataRedis() throws Exception {
    try (ConfigurableApplicationContext shop = Shop.start(Shop.DATABASE, "freshet.enabled=false")) {
      Customers customers = shop.getBean(Customers.class);
      int id = Shop.newCustomer();
      // The insert's own second delete must be over.
      await().until(() -> Shop.REDIS.call("EXISTS", "shop::again").equals("0"));
      assertThat(customers.find(id).getName()).isEqualTo("old");
      await().until(() -> Shop.REDIS.call("TTL", "customers::" + id).equals("-1"));

      Shop.psql("update customer set name = 'new' where id = " + id);

      await().until(() -> customers.find(id).getName().equals("new"));
    }
  }
}
