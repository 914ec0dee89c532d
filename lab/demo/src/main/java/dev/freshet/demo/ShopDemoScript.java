package dev.freshet.demo;

import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.DatabaseEngine;
import dev.freshet.sandbox.Sandbox;
import java.nio.file.Files;
import java.util.List;

/**
 * The default script: generates a small shop's database, and runs the {@link ShopDemoSteps} on it.
 */
record ShopDemoScript(DemoEnvironment environment) implements DemoScript {
  private static final String DATABASE = "shop";

  private static final String TABLES =
      """
      create table category (category_id int primary key, name text not null);
      create table product (product_id int primary key, category_id int not null, name text not null,
        price numeric(8, 2) not null, foreign key (category_id) references category (category_id));
      insert into category values (1, 'Kettle'), (2, 'Lamp'), (3, 'Rug'), (4, 'Clock'), (5, 'Stool');
      insert into product
        with recursive numbers (n) as (select 1 union all select n + 1 from numbers where n < 100)
        select n, category_id, concat(name, ' no. ', n), 10
        from numbers join category on category_id = 1 + n % 5\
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
      admin:
        listen: 127.0.0.1:%d
      watch: all
      caches:
        product:
          table: product
          max-staleness: %dms
        bestseller:
          table: product
          near: off
          warm: true
        search:
          query: select * from product where name = :name order by product_id
          key: [name]
          depends-on:
            - {table: product, key: [name]}
        category-products:
          query: select * from product where category_id = :category_id order by product_id
          key: [category_id]
          near: all
          depends-on:
            - {table: product, key: [category_id]}
        price-tag:
          key: [product_id]
          depends-on:
            - {table: product, key: [product_id]}
      """;

  @Override
  public List<String> run() throws Exception {
    Database database = environment.server().createDatabase(DATABASE);
    database.execute(TABLES);
    if (database.engine() == DatabaseEngine.POSTGRESQL) {
      database.execute("alter table product replica identity full");
    }
    Files.writeString(
        environment.settings(),
        SETTINGS.formatted(
            database.url(),
            database.user(),
            environment.kafka().address(),
            environment.redis().uri(),
            Sandbox.freePort(),
            ShopDemoSteps.BOUND.toMillis()));
    environment.startPipeline();
    try (ShopDemoSteps steps = new ShopDemoSteps(environment, database)) {
      steps.pageNeedsNoDeclaration();
      steps.changeReachesTheCache();
      steps.manyReadersCauseOneLoad();
      steps.staleFillRace();
      steps.boundHoldsWithoutThePipeline();
      steps.spikeIsSpread();
    }
    return List.of(
        environment.freshetCommand("get product 7") + "  # from the LOADER",
        environment.freshetCommand("get product 7") + "  # from REDIS",
        environment
            .server()
            .shellCommand(DATABASE, "update product set price = 42 where product_id = 7"),
        environment.freshetCommand("get product 7") + "  # the new price",
        environment.freshetCommand("explain product-page"),
        environment.freshetCommand("explain product-page 7"),
        environment.freshetCommand("verify"),
        environment.freshetCommand("mode product shadow --for 1m"));
  }

  @Override
  public AutoCloseable startBackgroundTraffic() {
    return new ShopTrafficGenerator(environment, environment.server().database(DATABASE));
  }
}
