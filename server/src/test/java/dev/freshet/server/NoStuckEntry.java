package dev.freshet.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Read;
import dev.freshet.client.Source;
import java.io.IOException;
import java.util.List;

/** Once the pipeline has caught up, every entry equals the database. */
final class NoStuckEntry {
  private NoStuckEntry() {}

  /**
   * Compares with JSON that the database writes itself, and returns how many entries there were.
   */
  static int check(Site site, Workload workload) throws IOException {
    site.awaitCaughtUp();
    List<String> tracks =
        site.database()
            .column(
                "select (select row_to_json(t) from track t where track_id = n) from"
                    + " generate_series(1, "
                    + workload.trackIds
                    + ") n");
    List<String> albums =
        site.database()
            .column(
                "select (select coalesce(json_agg(t order by track_id), '[]') from (select track.*,"
                    + " genre.name name_2 from track join genre using (genre_id) where album_id ="
                    + " n) t) from generate_series(1, "
                    + workload.albumIds
                    + ") n");
    int entries = compare(workload.tracks, tracks) + compare(workload.albums, albums);
    assertThat(entries).as("entries to compare").isPositive();
    return entries;
  }

  private static int compare(FreshCache<Integer, JsonNode> cache, List<String> rows)
      throws IOException {
    int entries = 0;
    for (int key = 1; key <= rows.size(); key++) {
      Read<JsonNode> read = cache.read(key);
      String row = rows.get(key - 1);
      assertThat(read.value().orElse(null))
          .as("key %d", key)
          .isEqualTo(row == null ? null : Codec.json(JsonNode.class).decode(row.getBytes(UTF_8)));
      entries += read.source() == Source.LOADER ? 0 : 1;
    }
    return entries;
  }
}
