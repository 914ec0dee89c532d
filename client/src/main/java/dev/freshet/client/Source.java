package dev.freshet.client;

/** Where a read found its value. Later releases may add sources. */
public enum Source {
  /** An entry in Redis. */
  REDIS,
  /** A load in this process, which other readers may have shared. */
  LOADER
}
