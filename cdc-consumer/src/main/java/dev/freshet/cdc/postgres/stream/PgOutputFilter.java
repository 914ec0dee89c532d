package dev.freshet.cdc.postgres.stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Ints;
import dev.freshet.cdc.database.SkippedChangeLog;
import dev.freshet.core.redis.RandomTokens;
import dev.freshet.core.settings.TableName;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.postgresql.replication.LogSequenceNumber;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Rewrites the messages of {@code pgoutput} as they arrive, on the log reader thread. The driver
 * and Debezium keep several copies of each message, so this class must bound a message's size
 * before they see it.
 *
 * <ul>
 *   <li>A value above {@link #MAX_VALUE_BYTES} is left out. It cannot be a key.
 *   <li>A long logical message, which can only be another program's, is dropped.
 *   <li>The rows of a table that floods the log are replaced by one logical message for each
 *       transaction, which flushes the table's caches (rule 8).
 * </ul>
 *
 * <p>The layouts are those of version 1 of the protocol, which is what Debezium asks for.
 */
public final class PgOutputFilter implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(PgOutputFilter.class);

  static final int MAX_VALUE_BYTES = 64 << 10;

  /**
   * Stands in a new row for a value that is too long. Debezium parses a value by its type, and
   * these digits are a valid text, numeric and bytea. A real value that equals them merely counts
   * as unknown.
   */
  public static final String LONG_VALUE = "81460273950318827465019283746550918273";

  /**
   * The stand-in for a value that may be a path or a polygon, which are the other long types that
   * Debezium parses.
   */
  public static final String LONG_SHAPE = "((" + LONG_VALUE + ",0))";

  /** The driver answers the server, and notices that it should stop, only between two messages. */
  private static final int DROPPED_ROWS_PER_MESSAGE = 100_000;

  private static final int LOGGED_ROW_BYTES = 32 << 20;
  private static final String TOKEN_PROPERTY = "freshet.filter";

  /**
   * The driver passes its socket factories only text properties, so they find their filter by a
   * token.
   */
  private static final Map<String, PgOutputFilter> OPEN_FILTERS = new ConcurrentHashMap<>();

  private final String token = RandomTokens.next();
  private final Predicate<TableName> isFlooding;
  private final SkippedChangeLog skipped = new SkippedChangeLog();
  private final Map<Integer, TableName> relations = new HashMap<>();
  private final Set<TableName> flushedInTransaction = new HashSet<>();
  private long droppedRows;
  private volatile @Nullable TableName lastTable;
  private volatile long lastPosition;
  private volatile @Nullable Closeable logSocket;

  private PgOutputFilter(Predicate<TableName> isFlooding) {
    this.isFlooding = isFlooding;
  }

  /** Opens the filter for one log connection. */
  public static PgOutputFilter open(Predicate<TableName> isFlooding) {
    PgOutputFilter filter = new PgOutputFilter(isFlooding);
    OPEN_FILTERS.put(filter.token, filter);
    return filter;
  }

  static PgOutputFilter namedIn(Properties driver) {
    return requireNonNull(
        OPEN_FILTERS.get(driver.getProperty(TOKEN_PROPERTY)), "the reader is closed");
  }

  /**
   * Adds the filter to Debezium's properties. Returns false if those name a socket factory, so that
   * only TLS is filtered.
   */
  public boolean addTo(Map<String, String> debezium) {
    debezium.put("database." + TOKEN_PROPERTY, token);
    String tls = debezium.put("database.sslfactory", FilteredSslSocketFactory.class.getName());
    if (tls != null) {
      debezium.put("database." + FilteredSslSocketFactory.DELEGATE_PROPERTY, tls);
    }
    return debezium.putIfAbsent("database.socketFactory", LongPollSocketFactory.class.getName())
        == null;
  }

  /** Returns the table whose rows a logical message replaces; empty for any other message. */
  public Optional<TableName> floodedTable(String prefix, byte[] content) {
    if (!prefix.equals(token)) {
      return Optional.empty();
    }
    String[] names = new String(content, UTF_8).split("\0", 2);
    return Optional.of(new TableName(names[0], names[1]));
  }

  /**
   * Names the last change that was passed on, for the message of a failure; empty if there was
   * none.
   */
  public String lastChange() {
    TableName table = lastTable;
    return table == null ? "" : table + " at " + position(lastPosition);
  }

  /** Closes the socket whose log is filtered, if there is one. Any thread may call this. */
  public void disconnect() {
    try (Closeable ifAny = logSocket) {
      logSocket = null;
    } catch (IOException e) {
      log.debug("The log connection was already broken", e);
    }
  }

  @Override
  public void close() {
    OPEN_FILTERS.remove(token);
  }

  void attachTo(Closeable socket) {
    logSocket = socket;
  }

  /**
   * Whether a message of at most {@link #MAX_VALUE_BYTES} is a row that goes to Debezium as it is.
   * Any other message must go through {@link #rewrite}.
   */
  boolean passesShort(long position, ByteBuffer message) {
    return switch (message.get()) {
      case 'I', 'U', 'D' -> !isFlooding.test(noteRow(message.getInt(), position));
      default -> false;
    };
  }

  /** Copies one message, whose bytes are all of {@code in}. Writes nothing to drop it. */
  void rewrite(long position, int length, DataInputStream in, DataOutputStream out)
      throws IOException {
    int type = in.readUnsignedByte();
    switch (type) {
      case 'I', 'U', 'D' -> rewriteRow(type, position, length, in, out);
      case 'R' -> {
        byte[] relation = in.readNBytes(length - 1);
        noteRelation(relation);
        out.write(type);
        out.write(relation);
      }
      default -> {
        if (type == 'B') {
          flushedInTransaction.clear();
        }
        if (type != 'M' || length <= MAX_VALUE_BYTES) {
          out.write(type);
          out.write(in.readNBytes(length - 1));
        }
      }
    }
  }

  /** A relation's number is followed by its schema and its name, each ended by a NUL. */
  private void noteRelation(byte[] relation) {
    String[] names =
        new String(relation, Integer.BYTES, relation.length - Integer.BYTES, UTF_8).split("\0", 3);
    relations.put(
        Ints.fromByteArray(relation),
        new TableName(names[0].isEmpty() ? "pg_catalog" : names[0], names[1]));
  }

  /** Returns the row's table. */
  private TableName noteRow(int relation, long position) {
    TableName table = requireNonNull(relations.get(relation));
    lastTable = table;
    lastPosition = position;
    return table;
  }

  private void rewriteRow(
      int type, long position, int length, DataInputStream in, DataOutputStream out)
      throws IOException {
    int relation = in.readInt();
    TableName table = noteRow(relation, position);
    if (isFlooding.test(table)) {
      if (flushedInTransaction.add(table) || ++droppedRows % DROPPED_ROWS_PER_MESSAGE == 0) {
        skipped.report(table.toString(), SkippedChangeLog.FLOOD, position(position));
        writeFloodMessage(table, position, out);
      }
      return;
    }
    if (length > LOGGED_ROW_BYTES) {
      log.info(
          "The change to {} has {} MiB; its long values are passed over",
          lastChange(),
          length >> 20);
    }
    out.write(type);
    out.writeInt(relation);

    for (int image = in.read(); image >= 0; image = in.read()) {
      out.write(image);
      int columns = in.readUnsignedShort();
      out.writeShort(columns);
      for (int i = 0; i < columns; i++) {
        copyValue(/* isNew= */ image == 'N', in, out);
      }
    }
  }

  /**
   * A long old value becomes "unchanged", because Debezium copies an old value into a new row that
   * calls it unchanged. The update then still shows that it left the column alone.
   */
  private static void copyValue(boolean isNew, DataInputStream in, DataOutputStream out)
      throws IOException {
    int kind = in.readUnsignedByte();
    if (kind == 'n' || kind == 'u') {
      out.write(kind);
      return;
    }
    int length = in.readInt();
    byte[] value;
    if (length <= MAX_VALUE_BYTES) {
      value = in.readNBytes(length);
    } else {
      int first = in.readUnsignedByte();
      in.skipNBytes(length - 1);
      if (!isNew) {
        out.write('u');
        return;
      }
      value = (first == '(' || first == '[' ? LONG_SHAPE : LONG_VALUE).getBytes(UTF_8);
    }
    out.write(kind);
    out.writeInt(value.length);
    out.write(value);
  }

  private void writeFloodMessage(TableName table, long position, DataOutputStream out)
      throws IOException {
    byte[] content = (table.schema() + "\0" + table.table()).getBytes(UTF_8);
    out.write('M');
    out.writeBoolean(true); // The message is part of the transaction.
    out.writeLong(position);
    out.writeBytes(token + "\0");
    out.writeInt(content.length);
    out.write(content);
  }

  private static String position(long position) {
    return LogSequenceNumber.valueOf(position).asString();
  }
}
