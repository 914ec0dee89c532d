package dev.freshet.core.redis;

import io.lettuce.core.KeyScanCursor;
import io.lettuce.core.ScanArgs;
import io.lettuce.core.ScanCursor;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;

/**
 * One shard's keys, a page for each step. Each step waits for Redis, so it is for a thread that may
 * block. A key that is there throughout comes at least once.
 */
public final class KeyScanner implements Iterator<List<byte[]>> {
  private final ShardConnection link;
  private final ScanArgs arguments;
  private ScanCursor cursor;

  /** Begins at the beginning. A step looks at about so many keys, and returns those that match. */
  public KeyScanner(ShardConnection link, String glob, int keysPerStep) {
    this(link, glob, keysPerStep, 0);
  }

  /** Begins at some place in the server's order of keys, which is that of their hashes. */
  public KeyScanner(ShardConnection link, String glob, int keysPerStep, int start) {
    this.link = link;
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
    KeyScanCursor<byte[]> page = link.call(redis -> redis.scan(from, arguments)).join();
    cursor = page;
    return page.getKeys();
  }
}
