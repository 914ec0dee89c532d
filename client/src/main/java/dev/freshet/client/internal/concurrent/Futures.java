package dev.freshet.client.internal.concurrent;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** What {@link CompletableFuture} lacks. */
public final class Futures {
  private Futures() {}

  /** Ends when all have ended, with their results in order or with the failure of one. */
  public static <T> CompletableFuture<List<T>> all(List<CompletableFuture<T>> futures) {
    return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new))
        .thenApply(done -> futures.stream().map(CompletableFuture::join).toList());
  }

  /** Ends one future as another ends. */
  @SuppressWarnings("FutureReturnValueIgnored") // Either outcome is passed on.
  public static <T> void pass(CompletableFuture<T> from, CompletableFuture<T> to) {
    from.whenComplete(
        (result, failure) -> {
          if (failure == null) {
            to.complete(result);
          } else {
            to.completeExceptionally(failure);
          }
        });
  }

  /** Acts when a timer is due, unless a stage ends first, which stops the timer. */
  @SuppressWarnings("FutureReturnValueIgnored") // Both stages only have side effects.
  public static void unlessEnded(
      CompletableFuture<?> stage, CompletableFuture<Boolean> timer, Runnable action) {
    // To cancel the timer would cost each load a stack trace.
    stage.whenComplete((value, failure) -> timer.complete(false));
    timer.thenAccept(
        due -> {
          if (due) {
            action.run();
          }
        });
  }
}
