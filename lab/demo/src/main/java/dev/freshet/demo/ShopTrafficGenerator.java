package dev.freshet.demo;

import com.zaxxer.hikari.HikariDataSource;
import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.TrafficGenerator;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import javax.sql.DataSource;

/**
 * Reads and changes the shop at random while the demo stays up, so that the dashboard has something
 * to show.
 */
final class ShopTrafficGenerator implements AutoCloseable {
  /** Products with lower ids are left alone, for the user to try. */
  private static final int FIRST_PRODUCT = 10;

  private static final int LAST_PRODUCT = 100;
  private static final int CATEGORIES = 5;

  private final HikariDataSource pool = new HikariDataSource();
  private final Freshet client;
  private final TrafficGenerator reads;
  private final TrafficGenerator writes;

  ShopTrafficGenerator(DemoEnvironment environment, Database database) {
    pool.setDataSource(database.dataSource());
    client = Freshet.connect(environment.settings());
    FreshCache<Integer, String> products = open("product");
    FreshCache<Integer, String> categories = open("category-products");
    FreshCache<Integer, String> bestsellers = open("bestseller");
    FreshCache<Integer, String> pages = ProductPages.open(client, pool);
    List<Runnable> customers =
        List.of(
            () -> pages.get(anyProduct()),
            () -> products.get(anyProduct()),
            () -> categories.get(1 + ThreadLocalRandom.current().nextInt(CATEGORIES)),
            () -> bestsellers.get(anyProduct()));
    reads = new TrafficGenerator(300, customers, Runnable::run);
    writes = new TrafficGenerator(4, List.of(pool), ShopTrafficGenerator::changeAPrice);
  }

  @Override
  public void close() {
    try (pool;
        client;
        reads) {
      writes.close();
    }
  }

  private FreshCache<Integer, String> open(String cache) {
    return client.cache(cache, Integer.class, Codec.string()).loadFrom(pool);
  }

  private static void changeAPrice(DataSource database) {
    try (Connection connection = database.getConnection();
        PreparedStatement update =
            connection.prepareStatement(
                "update product set price = 10 + (price + 1) % 90 where product_id = ?")) {
      update.setInt(1, anyProduct());
      update.executeUpdate();
    } catch (SQLException e) {
      throw new IllegalStateException(e.getMessage(), e);
    }
  }

  private static int anyProduct() {
    return ThreadLocalRandom.current().nextInt(FIRST_PRODUCT, LAST_PRODUCT + 1);
  }
}
