package dev.freshet.spring.internal.jdbc;

import dev.freshet.spring.internal.FillRefusal;
import java.sql.Connection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.function.Supplier;

/**
 * Remembers the routes under which each connection that a thread holds was taken. The connection
 * stays when the thread's route changes, and its rows must not be stored as the new route's.
 */
public final class ConnectionRouteTracker {
  private static final List<String> UNKNOWN = List.of();

  private final Map<Connection, List<String>> taken =
      Collections.synchronizedMap(new WeakHashMap<>());

  private volatile List<Supplier<String>> routers = List.of();

  /** Takes a source of the current route's name for each router. */
  public void follow(List<Supplier<String>> found) {
    routers = found;
  }

  /** Is called before a transaction begins, which may go on with a connection of open-in-view. */
  public void noteOldConnections() {
    note(() -> UNKNOWN);
  }

  /** Is called when the thread may just have taken a connection. */
  public void noteNewConnections() {
    note(this::current);
  }

  /** Is asked once the turn has come, and before the method runs. */
  public Optional<FillRefusal> againstLoad() {
    if (routers.isEmpty()) {
      return Optional.empty();
    }
    List<String> current = current();
    return CurrentTransaction.heldConnections().allMatch(held -> current.equals(taken.get(held)))
        ? Optional.empty()
        : Optional.of(FillRefusal.OTHER_ROUTE);
  }

  private void note(Supplier<List<String>> routes) {
    if (!routers.isEmpty()) {
      CurrentTransaction.heldConnections().forEach(held -> taken.putIfAbsent(held, routes.get()));
    }
  }

  private List<String> current() {
    try {
      return routers.stream().map(Supplier::get).toList();
    } catch (RuntimeException noTenant) {
      return UNKNOWN;
    }
  }
}
