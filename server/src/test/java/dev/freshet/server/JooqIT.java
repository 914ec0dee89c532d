package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jooq.impl.DSL.field;
import static org.jooq.impl.DSL.multiset;
import static org.jooq.impl.DSL.name;
import static org.jooq.impl.DSL.select;
import static org.jooq.impl.DSL.table;

import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.LoadReport;
import dev.freshet.sandbox.DatabaseEngine;
import org.jooq.DSLContext;
import org.jooq.Field;
import org.jooq.SQLDialect;
import org.jooq.impl.DSL;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Statements as jOOQ really sends them. */
class JooqIT {
  private static final Field<Integer> OWNER_ID = field(name("owners", "id"), Integer.class);
  private static final Field<String> OWNER_NAME = field(name("owners", "name"), String.class);
  private static final Field<Integer> PET_OWNER = field(name("pets", "owner_id"), Integer.class);
  private static final Field<String> PET_NAME = field(name("pets", "name"), String.class);

  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture().watching("all");

  @ParameterizedTest
  @CsvSource({"POSTGRESQL, POSTGRES", "MYSQL, MYSQL", "MARIADB, MARIADB"})
  void aJoinAndANestedCollectionAreInvalidatedByRow(DatabaseEngine engine, SQLDialect dialect) {
    deployment
        .on(engine)
        .create(ObservedReads.CLINIC, "page: {max-staleness: 10m}")
        .start()
        .awaitWatched("owners", "pets");
    DSLContext sql = DSL.using(deployment.client().observe(deployment.pool()), dialect);
    FreshCache<Integer, String> pages =
        deployment
            .client()
            .cache("page", Integer.class, Codec.string())
            .loadWith(
                id ->
                    sql.select(OWNER_NAME, PET_NAME)
                            .from(table(name("owners")))
                            .leftJoin(table(name("pets")))
                            .on(PET_OWNER.eq(OWNER_ID))
                            .where(OWNER_ID.in(id, -1))
                            .orderBy(PET_NAME.desc().nullsLast())
                            .limit(5)
                            .offset(0)
                            .fetch()
                            .formatCSV()
                        + sql.select(
                                multiset(
                                    select(PET_NAME)
                                        .from(table(name("pets")))
                                        .where(PET_OWNER.eq(id))))
                            .from(table(name("owners")))
                            .where(OWNER_ID.eq(id))
                            .fetch()
                            .formatCSV());

    LoadReport report = ObservedReads.load(deployment.client(), pages, 1);
    assertThat(report.isVouched()).as("%s", report).isTrue();
    assertThat(report.tablesByRow()).as("%s", report).hasSize(2);
    pages.get(2);
    ObservedReads.change(deployment, "insert into pets values (3, 1, 'kit')");

    assertThat(pages.get(1).orElseThrow()).contains("ann,kit");
    ObservedReads.assertKeptFresh(pages, 2);
  }
}
