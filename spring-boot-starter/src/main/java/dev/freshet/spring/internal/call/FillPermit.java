package dev.freshet.spring.internal.call;

import dev.freshet.spring.internal.FillRefusal;
import dev.freshet.spring.internal.FillRefusalCounter;
import dev.freshet.spring.internal.Visit;
import dev.freshet.spring.internal.jdbc.CurrentTransaction;
import dev.freshet.spring.internal.jdbc.OriginQueryRunner;
import dev.freshet.client.Codec;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A reader's right to fill one key, from before its method runs until it ends. */
public final class FillPermit {
  private final Visit visit;
  private final Codec<Object> codec;
  private final FillRefusalCounter refusals;
  private final LoadContext context;
  private final OriginQueryRunner origins;
  private boolean ended;

  public FillPermit(
      Visit visit,
      Codec<Object> codec,
      FillRefusalCounter refusals,
      LoadContext context,
      OriginQueryRunner origins) {
    this.visit = visit;
    this.codec = codec;
    this.refusals = refusals;
    this.context = context;
    this.origins = origins;
  }

  boolean isHeld() {
    return !ended;
  }

  /** Stores the value, unless the method has made the transaction unfit for that. */
  void fill(@Nullable Object value) {
    if (ended) {
      return;
    }
    context.routes().noteNewConnections();
    CurrentTransaction.againstFill()
        .or(this::noteOrigins)
        .or(
            () ->
                visit.origins().isEmpty()
                    ? context.dataSources().examine(visit, origins)
                    : Optional.empty())
        .ifPresentOrElse(this::refuse, () -> hand(value));
  }

  /** Judges a transaction that began within the method, and is about to commit. */
  public void examineTransaction() {
    CurrentTransaction.againstSource().or(this::noteOrigins).ifPresent(this::refuse);
  }

  private Optional<FillRefusal> noteOrigins() {
    try {
      CurrentTransaction.origins(origins).forEach(visit::readFrom);
      return Optional.empty();
    } catch (SQLException e) {
      return Optional.of(FillRefusal.UNKNOWN_TRANSACTION);
    }
  }

  void refuse(FillRefusal reason) {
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
          FillRefusal.CODEC,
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
