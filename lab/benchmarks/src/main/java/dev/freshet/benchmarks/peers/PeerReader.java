package dev.freshet.benchmarks.peers;

/** Reads text values through one library's cache. Each reader has its own connections. */
public interface PeerReader extends AutoCloseable {
  /** Returns the text, which is loaded and stored on a miss. */
  String get(Integer id);

  /** Does whatever the library requires of an application that has changed a row. */
  void evict(Integer id);

  @Override
  void close();
}
