package dev.freshet.topics;

import dev.freshet.core.settings.Fingerprint;
import java.util.Map;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;

/**
 * Carries the origins of a beat's caches in a header of its record. An older invalidator ignores
 * the header and still reads the beat. If the origins were in the record's value, that invalidator
 * could not decode the record and would flush.
 */
final class OriginsHeader {
  private static final String NAME = "origins";

  private OriginsHeader() {}

  static void write(Map<Fingerprint, String> origins, Headers headers) {
    KafkaRecordFieldWriter out = new KafkaRecordFieldWriter();
    out.list(origins.entrySet(), cache -> out.text(cache.getKey().text()).text(cache.getValue()));
    headers.add(NAME, out.toBytes());
  }

  /** Returns no origins if the header is missing or cannot be read. Loads are then unvouched. */
  static Map<Fingerprint, String> read(Headers headers) {
    Header header = headers.lastHeader(NAME);
    return KafkaRecordFieldReader.read(
            header == null ? null : header.value(),
            in -> in.map(() -> new Fingerprint(in.text()), in::text))
        .orElse(Map.of());
  }
}
