package dev.freshet.benchmarks.peers;

/** One library's way to read a text through its cache, with connections of its own. */
public interface PeerReader extends AutoCloseable {
  /** Returns the text, which is loaded and stored on a miss. */
  String get(Integer id);

  /** Does what the library asks of an application that has changed a row. */
  void evict(Integer id);

  @Override
  void close();
}
