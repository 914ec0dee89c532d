package dev.freshet.core.redis;

import io.lettuce.core.api.push.PushMessage;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.stream.Stream;

/**
 * Tells watchers when keys that were read on one link may have changed.
 *
 * <p>The server pushes a change ahead of every later reply on the connection, and watchers hear of
 * it on the network thread before that reply is handled. So once a mark has arrived, the watchers
 * of all keys that it has passed have been told.
 */
public final class KeyTracker {
  private final ConcurrentMap<ByteBuffer, List<KeyWatcher>> watchers = new ConcurrentHashMap<>();

  /** Is told at most once, on any thread, and must not block. */
  public interface KeyWatcher {
    /** The key may have changed, or the link has ended. */
    void changed();
  }

  KeyTracker() {}

  /** Begins to watch a key. Only a read that is sent afterwards is covered (rule 6). */
  public void watch(byte[] key, KeyWatcher watcher) {
    watchers.merge(
        ByteBuffer.wrap(key),
        List.of(watcher),
        (earlier, added) -> Stream.concat(earlier.stream(), added.stream()).toList());
  }

  /** Ends a watch without telling the watcher. */
  public void unwatch(byte[] key, KeyWatcher watcher) {
    watchers.computeIfPresent(
        ByteBuffer.wrap(key),
        (same, all) -> {
          List<KeyWatcher> others = all.stream().filter(each -> !each.equals(watcher)).toList();
          return others.isEmpty() ? null : others;
        });
  }

  /** Tells a key's watchers now, for a caller that has changed it and cannot wait for the push. */
  public void changed(byte[] key) {
    tell(ByteBuffer.wrap(key));
  }

  void onPush(PushMessage push) {
    if (!push.getType().equals("invalidate")) {
      return;
    }
    List<Object> content = push.getContent();
    if (content.size() > 1 && content.get(1) instanceof List<?> keys) {
      keys.forEach(key -> tell((ByteBuffer) key));
    } else {
      // FLUSHALL and FLUSHDB name no keys.
      tellAll();
    }
  }

  void tellAll() {
    watchers.keySet().forEach(this::tell);
  }

  private void tell(ByteBuffer key) {
    List<KeyWatcher> told = watchers.remove(key);
    if (told != null) {
      told.forEach(KeyWatcher::changed);
    }
  }
}
