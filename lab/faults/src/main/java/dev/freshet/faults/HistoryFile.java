package dev.freshet.faults;

import com.google.common.io.MoreFiles;
import dev.freshet.client.Source;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.function.Consumer;

/**
 * A file of events, to which one process appends. Appends are buffered, so a process that is killed
 * loses its last reads.
 */
final class HistoryFile {
  private static final int EVENT_BYTES = 35;
  private static final HistoryEvent.Kind[] KINDS = HistoryEvent.Kind.values();
  private static final HistoryEvent.Cache[] CACHES = HistoryEvent.Cache.values();
  private static final Source[] SOURCES = Source.values();

  private final FileChannel file;
  private final ByteBuffer buffer = newBuffer();

  HistoryFile(Path folder, String suffix) {
    try {
      this.file =
          FileChannel.open(
              Files.createTempFile(folder, "history-", suffix), StandardOpenOption.APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Passes every event in the files with this suffix to {@code reader}. */
  static void read(Path folder, String suffix, Consumer<HistoryEvent> reader) throws IOException {
    for (Path path : MoreFiles.listFiles(folder)) {
      if (path.toString().endsWith(suffix)) {
        try (FileChannel file = FileChannel.open(path)) {
          for (ByteBuffer buffer = newBuffer(); file.read(buffer) > 0; buffer.compact()) {
            for (buffer.flip(); buffer.remaining() >= EVENT_BYTES; ) {
              reader.accept(next(buffer));
            }
          }
        }
      }
    }
  }

  @SuppressWarnings("EnumOrdinal") // The run that writes a history reads it.
  synchronized void add(HistoryEvent event) {
    buffer
        .put((byte) event.kind().ordinal())
        .put((byte) event.cache().ordinal())
        .put((byte) (event.source() == null ? -1 : event.source().ordinal()))
        .putInt(event.key())
        .putInt(event.version())
        .putLong(event.start())
        .putLong(event.end())
        .putLong(event.since());
    if (!buffer.hasRemaining()) {
      flush();
    }
  }

  synchronized void flush() {
    try {
      for (buffer.flip(); buffer.hasRemaining(); ) {
        file.write(buffer);
      }
      buffer.clear();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static HistoryEvent next(ByteBuffer in) {
    HistoryEvent.Kind kind = KINDS[in.get()];
    HistoryEvent.Cache cache = CACHES[in.get()];
    int source = in.get();
    return new HistoryEvent(
        kind,
        cache,
        source < 0 ? null : SOURCES[source],
        in.getInt(),
        in.getInt(),
        in.getLong(),
        in.getLong(),
        in.getLong());
  }

  private static ByteBuffer newBuffer() {
    return ByteBuffer.allocateDirect(EVENT_BYTES * 4_096);
  }
}
