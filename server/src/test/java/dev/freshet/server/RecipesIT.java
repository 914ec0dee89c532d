package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Lists;
import com.google.common.collect.MoreCollectors;
import dev.freshet.client.Read;
import dev.freshet.client.Source;
import java.util.List;
import java.util.Locale;
import java.util.function.BiFunction;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The examples of docs/recipes.md. */
class RecipesIT {
  private static final List<Locale> LOCALES = List.of(Locale.US, Locale.GERMANY);

  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture();

  private BiFunction<Object, Object, Read<?>> read;
  private long flushes;

  @AfterEach
  void nothingWasFlushed() {
    assertThat(deployment.flushes()).isEqualTo(flushes);
  }

  @Test
  void aPageIsDroppedInEveryLocaleByExactlyTheRowsThatItShows() throws Exception {
    follow("A page built from joins", "pages.read(new PageKey((Integer) a, (Locale) b))");
    List<Integer> all = invoices("invoice");
    assertThat(reloaded(all)).isEqualTo(all);
    assertThat(text(1, Locale.US)).contains("1.98");
    assertThat(text(1, Locale.GERMANY)).contains("1,98");

    change("update track set name = 'Renamed' where track_id = 2");
    List<Integer> containing = invoices("invoice_line where track_id = 2");
    assertThat(reloaded(all)).isEqualTo(containing).hasSizeBetween(2, 5);
    assertThat(containing)
        .allSatisfy(
            id -> assertThat(LOCALES).allMatch(locale -> text(id, locale).contains("Renamed")));

    change("update track set unit_price = 5");
    assertThat(reloaded(all)).isEmpty();

    change("update customer set last_name = 'Other' where customer_id = 3");
    assertThat(reloaded(all)).isEqualTo(invoices("invoice where customer_id = 3")).isNotEmpty();
  }

  @Test
  void aCustomerIsFreshUnderEverySpelling() throws Exception {
    follow("A customer by email", "customers.read((String) a)");
    List<String> spellings =
        List.of(
            "ann.élan@example.com",
            "ANN.éLAN@EXAMPLE.COM",
            "Ann.Élan@example.com",
            "ann.ÉLAN@example.com");
    assertThat(spellings).allMatch(email -> read.apply(email, 0).value().isEmpty());

    for (String name : List.of("First", "Second")) {
      change(
          "update customer set email = 'Ann.Élan@Example.com', last_name = '"
              + name
              + "' where customer_id = 1");
      for (String email : spellings) {
        // Whether É finds é is up to the database's locale.
        List<String> row =
            deployment
                .database()
                .column(
                    "select last_name from customer where lower(email) = lower('" + email + "')");
        assertThat(read.apply(email, 0).value().stream().map(Object::toString))
            .containsExactlyElementsOf(
                Lists.transform(row, found -> "Customer[customerId=1, lastName=" + found + "]"));
      }
    }
    Read<?> unseenSpelling = read.apply("aNN.Élan@EXAMPLE.com", 0);
    assertThat(unseenSpelling.source()).isEqualTo(Source.REDIS);
    assertThat(unseenSpelling.value()).isPresent();
  }

  @Test
  void aRowThatLeavesAListMovesEveryPageOfIt() throws Exception {
    follow("A paged list", "listings.read(new Listing((Integer) a, (Integer) b))");
    List<?> first = rows(1, 0);
    List<?> second = rows(1, 1);
    rows(2, 0);

    change(
        "update track set genre_id = null where track_id = (select min(track_id) from track where"
            + " genre_id = 1)");

    assertThat(rows(1, 0)).hasSize(20).startsWith(first.get(1)).endsWith(second.get(0));
    assertThat(rows(1, 1).get(0)).isEqualTo(second.get(1));
    assertThat(read.apply(2, 0).source()).isEqualTo(Source.REDIS);
  }

  @Test
  void aLookupTableIsWarmedAndThenServedFromMemoryUntilItChanges() throws Exception {
    follow("A lookup table", "genres.read(new All())");
    assertThat(deployment.run("warm", "genres").out()).contains("1 loaded");
    assertThat(read.apply(0, 0).source()).isEqualTo(Source.REDIS);
    await().until(() -> read.apply(0, 0).source() == Source.NEAR);

    change("insert into genre values (100, 'Polka')");

    assertThat(text(0, 0)).contains("Polka");
    assertThat(deployment.run("get", "genres").out()).contains("Polka");
  }

  private void follow(String title, String expression) throws Exception {
    Recipe recipe = Recipe.titled(title);
    recipe.setUp(deployment);
    flushes = deployment.start().flushes();
    read = recipe.open(deployment, expression);
  }

  private void change(String statement) {
    deployment.sql(statement);
    deployment.awaitCaughtUp();
  }

  /** Returns the invoices that had to be loaded, which must be the same in each locale. */
  private List<Integer> reloaded(List<Integer> invoices) {
    return LOCALES.stream()
        .map(
            locale ->
                invoices.stream()
                    .filter(id -> read.apply(id, locale).source() == Source.LOADER)
                    .toList())
        .distinct()
        .collect(MoreCollectors.onlyElement());
  }

  private List<Integer> invoices(String from) {
    return deployment
        .database()
        .column("select distinct invoice_id from " + from + " order by 1")
        .stream()
        .map(Integer::valueOf)
        .toList();
  }

  private String text(Object a, Object b) {
    return read.apply(a, b).value().orElseThrow().toString();
  }

  private List<Object> rows(int genre, int page) {
    return List.copyOf((List<?>) read.apply(genre, page).value().orElseThrow());
  }
}
