package dev.freshet.demo;

import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** The shop's observed cache: a page that plain JDBC loads, and that the settings do not name. */
final class ProductPages {
  static final String CACHE = "product-page";
  static final String QUERY =
      """
      select c.name, p.name, p.price
      from product p join category c on c.category_id = p.category_id
      where p.product_id = ?\
      """;

  private ProductPages() {}

  static FreshCache<Integer, String> open(Freshet freshet, DataSource pool) {
    DataSource observed = freshet.observe(pool);
    return freshet.cache(CACHE, Integer.class, Codec.string()).loadWith(id -> render(observed, id));
  }

  private static @Nullable String render(DataSource database, int id) throws SQLException {
    try (Connection connection = database.getConnection();
        PreparedStatement query = connection.prepareStatement(QUERY)) {
      query.setInt(1, id);
      try (ResultSet row = query.executeQuery()) {
        return row.next()
            ? "%s > %s: %s".formatted(row.getString(1), row.getString(2), row.getString(3))
            : null;
      }
    }
  }
}
