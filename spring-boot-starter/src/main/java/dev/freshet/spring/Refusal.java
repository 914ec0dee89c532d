package dev.freshet.spring;

/** Why what a method returned was not stored. Where several hold, the first counts. */
enum Refusal {
  /** The transaction has written, or has changes that wait to be flushed. */
  WRITTEN,
  /** There is no telling whether it has. */
  UNKNOWN_TRANSACTION,
  /** The connection leads to a replica. */
  REPLICA,
  /** The transaction may read what others have not committed. */
  READ_UNCOMMITTED,
  /** The transaction reads one snapshot, which may be older than the lease. */
  SNAPSHOT,
  /** The persistence context holds rows that may be older than the lease. */
  PERSISTENCE_CONTEXT,
  /** A transaction was rolled back while the method ran. */
  ROLLBACK,
  /** Another cached method is being loaded on this thread, and must see the database. */
  NESTED,
  /** The key does not fit the cache's declaration. */
  KEY,
  /** The codec cannot write the value, or could not read the one that was stored. */
  CODEC,
  /** The method threw, or {@code unless} held. */
  NO_VALUE,
  /** The caller waited for another's load, which left no value. */
  UNSHARED,
  /** No lease can be held until the value comes: the call is manual or asynchronous. */
  UNTRACKED;

  /** Whether a value from the cache could hide a write of the caller's own. */
  boolean forbidsHits() {
    return this == WRITTEN || this == UNKNOWN_TRANSACTION;
  }
}
