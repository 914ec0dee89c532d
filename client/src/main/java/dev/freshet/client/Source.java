package dev.freshet.client;

/** Where a read found its value. Later releases may add sources. */
public enum Source {
  /** The near cache, in this process. */
  NEAR,
  /** Redis: an entry, or the result of another process's load. */
  REDIS,
  /** A copy of a hot key, on another shard than the key's own. */
  COPY,
  /** The Bloom filter, which knows that there is no such row. */
  FILTER,
  /** A load in this process, which other readers may have shared. */
  LOADER
}
