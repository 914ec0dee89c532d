package dev.freshet.topics;

import com.google.common.primitives.Longs;
import dev.freshet.core.settings.Fingerprint;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * All that the cdc-consumer needs in order to resume without a flush. Kafka has acknowledged
 * everything that the database logged before the beat named here.
 *
 * @param beat what that beat says in the database's log
 * @param server changes when the database may have lost or replaced commits
 * @param places the last record of each partition, in partition order
 * @param catalogs for each cache that the beat listed, the state of its tables' definitions
 */
public record CdcCheckpoint(
    String beat,
    String server,
    List<SequenceStamp.LogPosition> places,
    Map<Fingerprint, String> catalogs) {
  /** Returns the time of the beat, which ends its text. */
  public Optional<Instant> time() {
    return Optional.ofNullable(Longs.tryParse(beat.substring(beat.lastIndexOf(' ') + 1)))
        .map(Instant::ofEpochMilli);
  }

  /** Returns the record's value. */
  public byte[] encode() {
    RecordWriter out = new RecordWriter().text(beat).text(server);
    out.list(places, out::place);
    out.list(catalogs.entrySet(), cache -> out.text(cache.getKey().text()).text(cache.getValue()));
    return out.toBytes();
  }

  /** Reads a record's value; empty if it is damaged or of a later version. */
  public static Optional<CdcCheckpoint> decode(byte @Nullable [] value) {
    return RecordReader.read(
        value,
        in ->
            new CdcCheckpoint(
                in.text(),
                in.text(),
                in.list(in::place),
                in.map(() -> new Fingerprint(in.text()), in::text)));
  }
}
