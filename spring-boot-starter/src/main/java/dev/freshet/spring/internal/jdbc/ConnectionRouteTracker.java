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
 * Remembers the routes under which each connection that a thread holds was taken. A thread keeps
 * its connection when its route changes, and that connection's rows must not be stored in the new
 * route's scope. It is called on the application's threads.
 */
public final class ConnectionRouteTracker {
  private static final List<String> UNKNOWN = List.of();

  private final Map<Connection, List<String>> routesByConnection =
      Collections.synchronizedMap(new WeakHashMap<>());

  private volatile List<Supplier<String>> routers = List.of();

  /** Sets the routers to track, each as a supplier of its current route's name. */
  public void setRouters(List<Supplier<String>> found) {
    routers = found;
  }

  /**
   * Records that the routes of any untracked connections are unknown. Called before a transaction
   * begins, because the transaction may reuse a connection that open-in-view already holds.
   */
  public void noteOldConnections() {
    note(() -> UNKNOWN);
  }

  /**
   * Records the current routes for any untracked connections. Called when the thread may just have
   * taken a connection.
   */
  public void noteNewConnections() {
    note(this::current);
  }

  /**
   * Refuses a load if the thread holds a connection from another or an unknown route. Called after
   * the load permit is granted, and before the method runs.
   */
  public Optional<FillRefusal> loadRefusal() {
    if (routers.isEmpty()) {
      return Optional.empty();
    }
    List<String> current = current();
    return CurrentTransaction.heldConnections()
            .allMatch(held -> current.equals(routesByConnection.get(held)))
        ? Optional.empty()
        : Optional.of(FillRefusal.OTHER_ROUTE);
  }

  private void note(Supplier<List<String>> routes) {
    if (!routers.isEmpty()) {
      CurrentTransaction.heldConnections()
          .forEach(held -> routesByConnection.putIfAbsent(held, routes.get()));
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
