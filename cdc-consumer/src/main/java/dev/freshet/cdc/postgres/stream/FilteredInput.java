package dev.freshet.cdc.postgres.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Stopwatch;
import com.google.common.io.ByteStreams;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * What the driver reads from one socket. Until the driver asks for the log, this is the socket's
 * own input. From then on, it is the server's messages, one at a time, with the log's data passed
 * through a {@link PgOutputFilter}.
 *
 * <p>The request is recognized in what the driver writes. So a socket that carries TLS is never
 * filtered, and the TLS socket above it is.
 */
final class FilteredInput extends InputStream {
  private static final byte[] START_REPLICATION = "START_REPLICATION".getBytes(UTF_8);

  /** A message begins with its type and its length. */
  private static final int HEADER_BYTES = 5;

  /** The log's data begins with 'w', two positions and a time. */
  private static final int DATA_HEADER_BYTES = 25;

  private static final Duration MAX_SILENCE_WITHIN_A_MESSAGE = Duration.ofSeconds(30);

  private final InputStream socket;
  private final PgOutputFilter filter;
  private final BufferedInputStream buffered;
  private final DataInputStream restOfMessage = new DataInputStream(new PatientInput());
  private volatile boolean isFiltering;
  private ByteArrayInputStream message = new ByteArrayInputStream(new byte[0]);

  FilteredInput(InputStream socket, PgOutputFilter filter) {
    this.socket = socket;
    this.filter = filter;
    this.buffered = new BufferedInputStream(socket, 1 << 16);
  }

  /** Wraps the same socket's output. The driver writes a short query in one piece. */
  OutputStream watch(OutputStream output) {
    return new FilterOutputStream(output) {
      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        int end = HEADER_BYTES + START_REPLICATION.length;
        if (length > end
            && bytes[offset] == 'Q'
            && Arrays.equals(
                bytes,
                offset + HEADER_BYTES,
                offset + end,
                START_REPLICATION,
                0,
                START_REPLICATION.length)) {
          isFiltering = true;
          filter.attachTo(socket);
        }
        out.write(bytes, offset, length);
      }
    };
  }

  @Override
  public int read() throws IOException {
    if (!isFiltering) {
      return socket.read();
    }
    return awaitMessage() ? message.read() : -1;
  }

  @Override
  public int read(byte[] into, int offset, int length) throws IOException {
    if (!isFiltering) {
      return socket.read(into, offset, length);
    }
    return awaitMessage() ? message.read(into, offset, length) : -1;
  }

  @Override
  public int available() throws IOException {
    return isFiltering ? message.available() : socket.available();
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }

  /**
   * Returns false at the end of the stream. The socket's timeout may end the wait between two
   * messages.
   */
  private boolean awaitMessage() throws IOException {
    while (message.available() == 0) {
      int type = buffered.read();
      if (type < 0) {
        return false;
      }
      int length = restOfMessage.readInt() - Integer.BYTES;
      InputStream body = ByteStreams.limit(restOfMessage, length);
      if (length <= PgOutputFilter.MAX_VALUE_BYTES) {
        byte[] whole = newMessage(type, length);
        restOfMessage.readFully(whole, HEADER_BYTES, length);
        if (type != 'd' || isPassedUnchanged(ByteBuffer.wrap(whole))) {
          message = new ByteArrayInputStream(whole);
          return true;
        }
        body = new ByteArrayInputStream(whole, HEADER_BYTES, length);
      }
      byte[] kept =
          type == 'd' ? filterCopyData(new DataInputStream(body), length) : body.readNBytes(length);
      if (kept != null) {
        byte[] whole = newMessage(type, kept.length);
        System.arraycopy(kept, 0, whole, HEADER_BYTES, kept.length);
        message = new ByteArrayInputStream(whole);
      }
    }
    return true;
  }

  /** Nearly every message is a short row, and copying each again would slow draining by 5%. */
  private boolean isPassedUnchanged(ByteBuffer whole) {
    int start = HEADER_BYTES + DATA_HEADER_BYTES;
    return whole.limit() > start
        && whole.get(HEADER_BYTES) == 'w'
        && filter.passesShort(whole.getLong(HEADER_BYTES + 1), whole.position(start));
  }

  /** Returns a message with its header filled in. */
  private static byte[] newMessage(int type, int bodyLength) {
    return ByteBuffer.allocate(HEADER_BYTES + bodyLength)
        .put((byte) type)
        .putInt(Integer.BYTES + bodyLength)
        .array();
  }

  /** Returns null to drop the message. */
  private byte @Nullable [] filterCopyData(DataInputStream body, int length) throws IOException {
    byte[] header = body.readNBytes(Math.min(length, DATA_HEADER_BYTES));
    ByteArrayOutputStream kept = new ByteArrayOutputStream();
    kept.write(header);
    if (length <= DATA_HEADER_BYTES || header[0] != 'w') {
      body.transferTo(kept);
      return kept.toByteArray();
    }
    filter.rewrite(
        ByteBuffer.wrap(header).getLong(1),
        length - DATA_HEADER_BYTES,
        body,
        new DataOutputStream(kept));
    while (body.skip(length) > 0) {
      // The filter does not read what it drops.
    }
    return kept.size() == DATA_HEADER_BYTES ? null : kept.toByteArray();
  }

  /**
   * Reads within a message, where neither the short timeout of the driver's polls nor the stream's
   * end may cut it off.
   */
  private final class PatientInput extends InputStream {
    private final byte[] scratch = new byte[1 << 16];

    @Override
    public int read() throws IOException {
      int unused = read(scratch, 0, 1);
      return Byte.toUnsignedInt(scratch[0]);
    }

    @Override
    public long skip(long count) throws IOException {
      return read(scratch, 0, (int) Math.min(count, scratch.length));
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
      Stopwatch silence = null;
      while (true) {
        try {
          int count = buffered.read(into, offset, length);
          if (count < 0) {
            throw new EOFException("the log connection ended within a message");
          }
          return count;
        } catch (SocketTimeoutException e) {
          silence = silence == null ? Stopwatch.createStarted() : silence;
          if (silence.elapsed().compareTo(MAX_SILENCE_WITHIN_A_MESSAGE) > 0) {
            // The driver would take a timeout for a quiet log, and read on from the middle of the
            // message.
            throw new IOException("the log connection fell silent within a message", e);
          }
        }
      }
    }
  }
}
