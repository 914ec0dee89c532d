package dev.freshet.topics;

import java.util.Optional;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.utils.Bytes;

/**
 * Carries the encoded catalog of watched tables in a header of a beat's record. An older
 * invalidator ignores the header and still reads the beat.
 */
final class CatalogHeader {
  private static final String NAME = "catalog";

  private CatalogHeader() {}

  static void write(Bytes catalog, Headers headers) {
    headers.add(NAME, catalog.get());
  }

  static Optional<Bytes> read(Headers headers) {
    return Optional.ofNullable(headers.lastHeader(NAME)).map(Header::value).map(Bytes::wrap);
  }
}
