package dev.freshet.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.DatabaseEngine;
import dev.freshet.shop.orm.OrmApplication;
import dev.freshet.shop.plain.Lookups;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.util.List;
import java.util.function.IntFunction;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.transaction.support.TransactionTemplate;

/** Without auto-commit, a request's first query begins a snapshot that Spring knows nothing of. */
class OpenInViewIT {
  @ParameterizedTest
  @EnumSource
  void aRequestFillsOnlyWhileItHasNoSnapshot(DatabaseEngine engine) {
    assumeTrue(engine.isAvailable());
    Database database = Standalone.newDatabase(engine);
    try (var application =
        Standalone.application(database, OrmApplication.class)
            .properties(
                "spring.datasource.hikari.auto-commit=false",
                "spring.datasource.hikari.transaction-isolation=TRANSACTION_REPEATABLE_READ")
            .run()) {
      Lookups lookups = application.getBean(Lookups.class);
      EntityManager session =
          SharedEntityManagerCreator.createSharedEntityManager(
              application.getBean(EntityManagerFactory.class));
      TransactionTemplate transaction = Standalone.transaction(application);
      IntFunction<Object> query =
          id ->
              session
                  .createNativeQuery("select name from member where id = " + id)
                  .getSingleResult();
      IntFunction<Object> inTransaction = id -> transaction.execute(status -> query.apply(id));

      for (IntFunction<Object> method : List.of(query, inTransaction)) {
        lookups.loadWith(method);
        int id = Standalone.newMember(database);
        try (OpenInView request = new OpenInView(application)) {
          assertThat(query.apply(id)).isEqualTo("old");
          Standalone.rename(database, id);
          assertThat(lookups.find(id)).isEqualTo("old");
        }
        assertThat(lookups.find(id)).isEqualTo("new");
      }

      // Between two transactions the request keeps its connection, but has no snapshot.
      transaction.setReadOnly(true);
      int first = Standalone.newMember(database);
      int second = Standalone.newMember(database);
      int before = lookups.loads();
      try (OpenInView request = new OpenInView(application)) {
        for (int id : List.of(first, second, first, second)) {
          assertThat(lookups.find(id)).isEqualTo("old");
        }
      }
      assertThat(lookups.loads()).isEqualTo(before + 2);
    }
  }
}
