package dev.freshet.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.sandbox.Database;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A row that does not fit its Java type fails the load. */
class JsonFitIT {
  @RegisterExtension final ClientFixture fixture = new ClientFixture();

  private record Misspelled(int id, String nmae) {}

  @JsonInclude(JsonInclude.Include.NON_NULL)
  private record MisspelledAndSparse(int id, String nmae) {}

  private record Counted(int id, int playCount) {}

  @JsonIgnoreProperties("rank")
  private record Ignoring(@JsonProperty("no") int id, @JsonIgnore int score, int rank) {}

  @Test
  void aRowMustHaveEveryColumn_whateverTheRecordWouldLeaveOut() {
    Database database = ClientFixture.SANDBOX.postgres().createDatabase(fixture.name);
    database.execute(
        "create table t (id int primary key, no int, name text, play_count int);"
            + " insert into t values (1, 1, 'a', null)");
    Freshet client = fixture.declare(ClientFixture.REDIS.uri(), "{table: t}").client();

    Map.of(Misspelled.class, "nmae", MisspelledAndSparse.class, "nmae", Counted.class, "playCount")
        .forEach(
            (type, component) ->
                assertThatThrownBy(() -> read(client, type, database))
                    .isInstanceOf(LoadFailedException.class)
                    .rootCause()
                    .hasMessageContaining(component));
    assertThat(read(client, Ignoring.class, database)).isEqualTo(new Ignoring(1, 0, 0));
  }

  private static Object read(Freshet client, Class<?> type, Database database) {
    return client
        .cache("c", Integer.class, Codec.json(type))
        .loadFrom(database.dataSource())
        .get(1)
        .orElseThrow();
  }
}
