package dev.freshet.core;

import static java.util.Objects.requireNonNullElse;

import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;

/** Looks inside the exceptions that futures and libraries wrap around each other. */
public final class Failures {
  private Failures() {}

  /** Removes the wrapper that a future adds. */
  public static Throwable unwrap(Throwable failure) {
    boolean wrapper =
        failure instanceof CompletionException || failure instanceof ExecutionException;
    return wrapper && failure.getCause() != null ? unwrap(failure.getCause()) : failure;
  }

  /** Returns the innermost cause. */
  public static Throwable root(Throwable failure) {
    return failure.getCause() == null ? failure : root(failure.getCause());
  }

  /** Describes the innermost cause in one line. Not for failures that may quote a row. */
  public static String describe(Throwable failure) {
    Throwable root = root(failure);
    String message = requireNonNullElse(root.getMessage(), "");
    return message.lines().findFirst().orElse(root.getClass().getSimpleName());
  }
}
