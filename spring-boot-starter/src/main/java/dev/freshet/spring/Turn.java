package dev.freshet.spring;

import dev.freshet.client.Codec;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A reader's right to fill one key, from before its method runs until it ends. */
final class Turn {
  private final Visit visit;
  private final Codec<Object> codec;
  private final Refusals refusals;
  private boolean ended;

  Turn(Visit visit, Codec<Object> codec, Refusals refusals) {
    this.visit = visit;
    this.codec = codec;
    this.refusals = refusals;
  }

  boolean isHeld() {
    return !ended;
  }

  /** Stores the value, unless the method has made the transaction unfit for that. */
  void fill(@Nullable Object value) {
    if (ended) {
      return;
    }
    Transactions.againstFill().ifPresentOrElse(this::refuse, () -> hand(value));
  }

  void refuse(Refusal reason) {
    if (!ended) {
      ended = true;
      refusals.count(reason);
      visit.decline();
    }
  }

  private void hand(@Nullable Object value) {
    ended = true;
    if (value == null) {
      visit.hand(null);
      return;
    }
    try {
      visit.hand(codec.encode(value));
    } catch (IOException | RuntimeException e) {
      refusals.count(
          Refusal.CODEC,
          "writing a "
              + value.getClass().getName()
              + " failed with "
              + e.getClass().getName()
              + ". Make it Serializable, or define a Codec<Object> bean");
    } finally {
      visit.decline();
    }
  }
}
