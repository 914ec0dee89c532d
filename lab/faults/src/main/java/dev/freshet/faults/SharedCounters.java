package dev.freshet.faults;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Numbers that the run and its applications share, through a mapped file. */
final class SharedCounters {
  static final int APPLICATIONS = 2;

  private static final VarHandle LONGS =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

  private final ByteBuffer cells;

  /** Each application has one of each. */
  enum Cell {
    CLOCK_AHEAD_MILLIS,
    /** 1 while the client reports a wrong clock. */
    CLOCK_REPORTED,
    /** While it is 1, a loader that has read its rows does not return. */
    STALL,
    STALLED_LOADS,
    /** The time up to which the pipeline has caught up, which asks for a sweep. */
    SWEEP,
    SWEPT,
    /** A key that nobody has read, for all to miss together in the sweep. */
    PROBE,
    /** How many rows have been inserted. All use the first application's. */
    INSERTED
  }

  SharedCounters(Path folder) {
    try (FileChannel file =
        FileChannel.open(
            folder.resolve("board"),
            StandardOpenOption.CREATE,
            StandardOpenOption.READ,
            StandardOpenOption.WRITE)) {
      this.cells =
          file.map(
              FileChannel.MapMode.READ_WRITE,
              0,
              (long) Long.BYTES * Cell.values().length * APPLICATIONS);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  long get(Cell cell, int application) {
    return (long) LONGS.getVolatile(cells, offset(cell, application));
  }

  void set(Cell cell, int application, long value) {
    LONGS.setVolatile(cells, offset(cell, application), value);
  }

  /** Returns the number before. */
  long increment(Cell cell, int application) {
    return (long) LONGS.getAndAdd(cells, offset(cell, application), 1L);
  }

  @SuppressWarnings("EnumOrdinal") // All processes of a run have the same classes.
  private static int offset(Cell cell, int application) {
    return Long.BYTES * (cell.ordinal() * APPLICATIONS + application);
  }
}
