package dev.freshet.core.redis;

import io.lettuce.core.KeyScanCursor;
import io.lettuce.core.ScanArgs;
import io.lettuce.core.ScanCursor;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;

/**
 * Iterates over one shard's keys with SCAN, a page at a time. {@link #next} blocks until Redis
 * replies, so never call it on a network thread. A key that exists throughout the scan is returned
 * at least once.
 */
public final class KeyScanner implements Iterator<List<byte[]>> {
  private final ShardConnection connection;
  private final ScanArgs arguments;
  private ScanCursor cursor;

  /**
   * Scans from the start. Each step examines about {@code keysPerStep} keys, and returns those that
   * match.
   */
  public KeyScanner(ShardConnection shardConnection, String glob, int keysPerStep) {
    this(shardConnection, glob, keysPerStep, 0);
  }

  /** Scans from the cursor {@code start}. Redis orders the keys by their hashes. */
  public KeyScanner(ShardConnection connection, String glob, int keysPerStep, int start) {
    this.connection = connection;
    this.arguments = ScanArgs.Builder.matches(glob).limit(keysPerStep);
    this.cursor = ScanCursor.of(Integer.toUnsignedString(start));
  }

  @Override
  public boolean hasNext() {
    return !cursor.isFinished();
  }

  @Override
  public List<byte[]> next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    ScanCursor from = cursor;
    KeyScanCursor<byte[]> page = connection.call(redis -> redis.scan(from, arguments)).join();
    cursor = page;
    return page.getKeys();
  }
}
