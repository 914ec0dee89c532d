package dev.freshet.server;

import static dev.freshet.server.ObservedReads.assertKeptFresh;
import static dev.freshet.server.ObservedReads.change;
import static dev.freshet.server.ObservedReads.open;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.CaseFormat;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Source;
import dev.freshet.sandbox.DatabaseEngine;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * A page that joins four tables by their keys. {@code -Dchinook=FOLDER} uses the Chinook store's
 * dumps.
 */
class InvoicePageIT {
  private static final Pattern NAMES =
      Pattern.compile("\\b(?:(?:invoice_line|invoice|customer|track)(?:_id)?|last_name|name)\\b");

  private static final String STORE =
      """
      create table track (track_id int primary key, name varchar(200));
      create table customer (customer_id int primary key, last_name varchar(20));
      create table invoice (invoice_id int primary key, customer_id int);
      create table invoice_line (invoice_line_id int primary key, invoice_id int, track_id int,
        foreign key (invoice_id) references invoice (invoice_id));
      create index lines_of_invoices on invoice_line (invoice_id);
      insert into track values (1, 'one'), (2, 'two'), (3, 'three');
      insert into customer values (1, 'ann'), (2, 'bob');
      insert into invoice values (1, 1), (2, 1), (3, 2);
      insert into invoice_line values (1, 1, 1), (2, 1, 2), (3, 2, 3), (4, 3, 2), (5, 2, 4);
      """;

  /** It selects none of the keys that it joins by. */
  private static final String PAGE =
      """
      select c.last_name, t.name from invoice i
      join customer c on c.customer_id = i.customer_id
      join invoice_line l on l.invoice_id = i.invoice_id
      join track t on t.track_id = l.track_id
      where i.invoice_id = ? order by l.invoice_line_id
      """;

  private static final String CACHE = "invoice-page: {max-staleness: 10m, near: off}";

  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture().watching("all");

  @ParameterizedTest
  @EnumSource
  void renamingATrackInvalidatesOnlyTheInvoicesThatContainIt(DatabaseEngine engine) {
    String chinook = System.getProperty("chinook");
    deployment.on(engine);
    if (chinook == null) {
      deployment.create(named(engine, STORE), CACHE);
    } else {
      deployment.load(
          Path.of(chinook, engine == DatabaseEngine.POSTGRESQL ? "postgresql.sql" : "mysql.sql"),
          CACHE);
    }
    deployment
        .start()
        .awaitWatched(named(engine, "invoice invoice_line customer track").split(" ", -1));
    FreshCache<Integer, String> pages = open(deployment, "invoice-page", named(engine, PAGE));
    List<Integer> invoices = ids(named(engine, "select invoice_id from invoice"));
    invoices.forEach(pages::get);

    change(deployment, named(engine, "update track set name = 'renamed' where track_id = 2"));

    List<Integer> reloaded =
        invoices.stream().filter(id -> pages.read(id).source() == Source.LOADER).toList();
    assertThat(reloaded)
        .hasSizeBetween(2, invoices.size() - 1)
        .hasSameElementsAs(
            ids(named(engine, "select invoice_id from invoice_line where track_id = 2")))
        .allMatch(id -> pages.get(id).orElseThrow().contains("renamed"));
  }

  @Test
  void aParentThatWasMissingShowsOnceItIsInserted() {
    deployment
        .create(STORE, CACHE)
        .start()
        .awaitWatched("invoice", "invoice_line", "customer", "track");
    FreshCache<Integer, String> pages = open(deployment, "invoice-page", PAGE);
    assertThat(pages.get(2)).contains("ann three");
    pages.get(1);

    change(deployment, "insert into track values (4, 'four')");

    assertThat(pages.get(2)).contains("ann three ann four");
    assertKeptFresh(pages, 1);
  }

  private List<Integer> ids(String query) {
    return deployment.database().column(query).stream().map(Integer::valueOf).toList();
  }

  /** In its script for MySQL, the Chinook store has {@code TrackId} for {@code track_id}. */
  private static String named(DatabaseEngine engine, String sql) {
    return engine == DatabaseEngine.POSTGRESQL
        ? sql
        : NAMES
            .matcher(sql)
            .replaceAll(
                name -> CaseFormat.LOWER_UNDERSCORE.to(CaseFormat.UPPER_CAMEL, name.group()));
  }
}
