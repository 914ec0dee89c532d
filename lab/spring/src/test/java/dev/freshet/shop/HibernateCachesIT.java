package dev.freshet.shop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.DatabaseEngine;
import dev.freshet.shop.orm.Badge;
import dev.freshet.shop.orm.BadgeWithFormula;
import dev.freshet.shop.orm.MapRegionFactory;
import dev.freshet.shop.orm.Named;
import dev.freshet.shop.orm.OrmApplication;
import dev.freshet.shop.orm.Person;
import dev.freshet.shop.orm.PersonInSubselect;
import dev.freshet.shop.orm.PersonInView;
import dev.freshet.shop.plain.Lookups;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.TypedQuery;
import java.util.List;
import java.util.function.IntFunction;
import org.hibernate.CacheMode;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.transaction.support.TransactionTemplate;

/** The ways in which Hibernate can hand a loading method a row that it read earlier. */
class HibernateCachesIT {
  private static final Database DATABASE = Standalone.newDatabase(DatabaseEngine.POSTGRESQL);

  private static ConfigurableApplicationContext application;
  private static Lookups lookups;
  private static EntityManager session;

  private final int id = Standalone.newMember(DATABASE);
  private final TransactionTemplate transaction = Standalone.transaction(application);

  public record Request(int id, List<Object> attached) {}

  /** Nothing marks it as an entity but its name, which is the table's. */
  public record Member(int id, String name) {}

  public static class Labels {
    @Cacheable(cacheNames = "names", key = "#person.id")
    public String of(Person person) {
      return person.getName();
    }

    @Cacheable(cacheNames = "names", key = "#request.id")
    public String forRequest(Request request) {
      return "old";
    }
  }

  @BeforeAll
  static void start() {
    application =
        Standalone.application(DATABASE, OrmApplication.class, Labels.class)
            .properties(
                "spring.jpa.properties.hibernate.cache.use_query_cache=true",
                "spring.jpa.properties.hibernate.cache.region.factory_class="
                    + MapRegionFactory.class.getName())
            .run();
    lookups = application.getBean(Lookups.class);
    session =
        SharedEntityManagerCreator.createSharedEntityManager(
            application.getBean(EntityManagerFactory.class));
  }

  @AfterAll
  static void stop() {
    application.close();
  }

  @ParameterizedTest
  @CsvSource({"find, none", "find, around", "find, within", "query, none", "query, around"})
  void aLoadReadsTheDatabase_andIsStored(String how, String where) {
    IntFunction<String> read =
        how.equals("find")
            ? key -> session.find(Person.class, key).getName()
            : key -> cachedQuery(key).getSingleResult();
    assertThat(read.apply(id)).isEqualTo("old");
    Standalone.rename(DATABASE, id);
    assertThat(read.apply(id)).isEqualTo("old");
    lookups.loadWith(
        where.equals("within") ? key -> transaction.execute(status -> read.apply(key)) : read);
    int before = lookups.loads();

    Object first =
        where.equals("around") ? transaction.execute(status -> lookups.find(id)) : lookups.find(id);

    assertThat(List.of(first, lookups.findInSync(id))).containsOnly("new");
    assertThat(lookups.loads()).isEqualTo(before + 1);
  }

  @Test
  void afterALoadTheSessionUsesItsCachesAgain() {
    assertThat(session.find(Person.class, id).getName()).isEqualTo("old");
    assertThat(cachedQuery(id).getSingleResult()).isEqualTo("old");
    Standalone.rename(DATABASE, id);
    lookups.loadWith(key -> "loaded");

    transaction.executeWithoutResult(
        status -> {
          assertThat(lookups.find(id)).isEqualTo("loaded");
          assertThat(cachedQuery(id).getSingleResult()).isEqualTo("old");
          assertThat(session.find(Person.class, id).getName()).isEqualTo("old");
        });
  }

  @Test
  void aQueryThatInsistsOnTheCacheIsNotStored() {
    assertThat(cachedQuery(id).getSingleResult()).isEqualTo("old");
    Standalone.rename(DATABASE, id);
    lookups.loadWith(
        key ->
            cachedQuery(key).setHint("org.hibernate.cacheMode", CacheMode.GET).getSingleResult());

    assertThat(lookups.find(id)).isEqualTo("old");

    assertThat(isStored(id)).isFalse();
  }

  @ParameterizedTest
  @ValueSource(classes = {PersonInView.class, PersonInSubselect.class, BadgeWithFormula.class})
  void aHeldEntityThatHidesItsTablesDoesNotFill(Class<? extends Named> type) {
    lookups.loadWith(key -> session.find(type, key).getName());
    try (OpenInView request = new OpenInView(application)) {
      assertThat(session.find(type, id)).isNotNull();
      Standalone.rename(DATABASE, id);
      assertThat(lookups.find(id)).isEqualTo("old");
    }

    assertThat(lookups.find(id)).isEqualTo("new");
  }

  @Test
  void aHeldEntityOfAnotherTableStillFills() {
    lookups.loadWith(key -> session.find(Person.class, key).getName());
    transaction.executeWithoutResult(
        status -> {
          assertThat(session.find(Badge.class, id)).isNotNull();
          assertThat(lookups.find(id)).isEqualTo("old");
        });

    assertThat(isStored(id)).isTrue();
  }

  @Test
  void aMethodThatIsGivenAnEntityDoesNotFill() {
    Labels labels = application.getBean(Labels.class);
    Person detached = session.find(Person.class, id);
    Standalone.rename(DATABASE, id);

    assertThat(labels.of(detached)).isEqualTo("old");
    assertThat(labels.forRequest(new Request(id, List.of(detached)))).isEqualTo("old");
    assertThat(labels.forRequest(new Request(id, List.of(new Member(id, "old"))))).isEqualTo("old");
    assertThat(isStored(id)).isFalse();

    int other = Standalone.newId();
    assertThat(labels.forRequest(new Request(other, List.of("text")))).isEqualTo("old");
    assertThat(isStored(other)).isTrue();
  }

  private static boolean isStored(int id) {
    lookups.loadWith(key -> "loaded");
    return !lookups.find(id).equals("loaded");
  }

  private static TypedQuery<String> cachedQuery(int id) {
    return session
        .createQuery("select name from Person where id = :id", String.class)
        .setParameter("id", id)
        .setHint("org.hibernate.cacheable", true);
  }
}
