package dev.freshet.client.internal;

/**
 * Why a loaded value is stored unvouched: no mark advances its as-of, so it is served for {@code
 * max-staleness} and no longer. The name in lower case is the {@code reason} tag of the counter
 * {@code freshet.loads.unvouched}.
 */
public enum UnvouchedReason {
  UNKNOWN_ORIGIN("nothing proves that its connection leads to the captured tables"),
  SECOND_LEVEL_CACHE("its method may have read Hibernate's second-level cache or query cache"),
  NESTED_CACHE("its method read another cache"),
  ENTITY_ARGUMENT("its method was given an entity, which was read before the load began"),
  KEY_PREFIX("its key has a prefix, so its rows may come from another database or schema");

  private final String explanation;

  UnvouchedReason(String explanation) {
    this.explanation = explanation;
  }

  /** Returns a clause that completes "a value is unvouched because". */
  public String explanation() {
    return explanation;
  }
}
