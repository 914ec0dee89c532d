package dev.freshet.server;

import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import javax.sql.DataSource;

/** A small application whose loaders run plain JDBC, for the tests of what operators see. */
record OwnerPages(Freshet client, DataSource observed) {
  static final String SCHEMA =
      """
      create table town (id int primary key, name varchar(20));
      create table owner (id int primary key, town_id int, name varchar(20));
      create table notice (id int primary key, body varchar(20));
      insert into town values (1, 'Ely'), (2, 'Rye');
      insert into owner values (1, 1, 'Ann'), (2, 2, 'Bob');
      insert into notice values (1, 'hello')\
      """;

  /** Reads an owner and its town by row, and the notices as a whole. */
  static final String PAGE =
      "select t.name, (select count(*) from notice) from owner o join town t on t.id = o.town_id"
          + " where o.id = ?";

  static OwnerPages of(DeploymentFixture deployment) {
    return new OwnerPages(deployment.client(), deployment.client().observe(deployment.pool()));
  }

  FreshCache<Integer, String> cache(String name, String sql) {
    return client.cache(name, Integer.class, Codec.string()).loadWith(id -> query(sql, id));
  }

  String query(String sql, int id) throws SQLException {
    try (Connection connection = observed.getConnection();
        PreparedStatement statement = connection.prepareStatement(sql)) {
      statement.setInt(1, id);
      try (ResultSet rows = statement.executeQuery()) {
        return rows.next() ? rows.getString(1) : null;
      }
    }
  }
}
