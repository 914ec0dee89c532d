package dev.freshet.demo;

import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.Postgres;
import java.nio.file.Files;
import java.util.List;

/** Generates a small shop, and plays the {@link Scenes} on it. */
record Shop(Stage stage) {
  private static final String DATABASE = "shop";

  private static final String TABLES =
      """
      create table category (category_id int primary key, name text not null);
      create table product (product_id int primary key, category_id int not null references category,
          name text not null, price numeric(8, 2) not null);
      alter table product replica identity full;
      insert into category select n, name
      from unnest(array['Kettles', 'Lamps', 'Rugs', 'Clocks', 'Stools']) with ordinality given (name, n);
      insert into product select n, category_id, rtrim(name, 's') || ' no. ' || n, 10
      from generate_series(1, 100) n join category on category_id = 1 + n % 5\
      """;

  private static final String SETTINGS =
      """
      name: shop
      database:
        url: %s
        user: %s
      kafka:
        bootstrap.servers: %s
      redis:
        uri: %s
      caches:
        product:
          table: product
          max-staleness: %dms
        bestseller:
          table: product
          near: off
        category-products:
          query: select * from product where category_id = :category_id order by product_id
          key: [category_id]
          depends-on:
            - {table: product, key: [category_id]}
        price-tag:
          key: [product_id]
          depends-on:
            - {table: product, key: [product_id]}
      """;

  /** Returns commands that the user can try afterwards. */
  List<String> show() throws Exception {
    Database database = stage.postgres().createDatabase(DATABASE);
    database.execute(TABLES);
    Files.writeString(
        stage.settings(),
        SETTINGS.formatted(
            database.url(),
            Postgres.USER,
            stage.kafka().address(),
            stage.redis().uri(),
            Scenes.BOUND.toMillis()));
    stage.startPipeline();
    try (Scenes scenes = new Scenes(stage, database)) {
      scenes.changeReachesTheCache();
      scenes.manyReadersCauseOneLoad();
      scenes.staleFillRace();
      scenes.boundHoldsWithoutThePipeline();
      scenes.spikeIsSpread();
    }
    return List.of(
        stage.freshetCommand("get product 7") + "  # from the LOADER",
        stage.freshetCommand("get product 7") + "  # from REDIS",
        stage.postgres().shellCommand(DATABASE)
            + " -c 'update product set price = 42 where product_id = 7'",
        stage.freshetCommand("get product 7") + "  # the new price");
  }
}
