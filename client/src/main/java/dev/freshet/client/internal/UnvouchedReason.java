package dev.freshet.client.internal;

/**
 * Why a loaded value is stored unvouched: no mark advances its as-of, so it is served for {@code
 * max-staleness} and no longer. The name in lower case is the {@code reason} tag of the counter
 * {@code freshet.loads.unvouched}.
 */
public enum UnvouchedReason {
  UNKNOWN_ORIGIN("nothing proves that its connection leads to the captured tables"),
  COMPUTED_KEY(
      "its key is not made of its method's arguments as they are, so a change to a row may not"
          + " name it. Take any prefix or calculation out of the annotation's key");

  private final String explanation;

  UnvouchedReason(String explanation) {
    this.explanation = explanation;
  }

  /** Returns a clause that completes "a value is unvouched because". */
  public String explanation() {
    return explanation;
  }
}
