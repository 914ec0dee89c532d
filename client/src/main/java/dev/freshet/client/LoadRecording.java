package dev.freshet.client;

import dev.freshet.core.watch.LoadFinding;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;

/**
 * Collects a {@link LoadReport} for each key that a client loads in order to store it, until it is
 * closed. A hit loads nothing, so invalidate the key first.
 *
 * <pre>{@code
 * try (LoadRecording loads = freshet.recordLoads()) {
 *   owners.get(7);
 *   assertThat(loads.last().isVouched()).isTrue();
 *   assertThat(loads.last().tablesByRow()).contains("public.owners", "public.pets");
 * }
 * }</pre>
 */
public final class LoadRecording implements AutoCloseable {
  private static final int MAX_REPORTS = 10_000;

  private final List<BiConsumer<String, Set<LoadFinding>>> listeners;
  private final BiConsumer<String, Set<LoadFinding>> listener = this::add;
  private final Deque<LoadReport> reports = new ArrayDeque<>();

  LoadRecording(List<BiConsumer<String, Set<LoadFinding>>> listeners) {
    this.listeners = listeners;
    listeners.add(listener);
  }

  /** Returns the reports in the order in which the loads ended. Only the last 10,000 are kept. */
  public synchronized List<LoadReport> reports() {
    return List.copyOf(reports);
  }

  /**
   * Returns the report of the load that ended last.
   *
   * @throws IllegalStateException if there is none
   */
  public synchronized LoadReport last() {
    if (reports.isEmpty()) {
      throw new IllegalStateException(
          "No load was recorded: each read was a hit, or could not store its value");
    }
    return reports.getLast();
  }

  /** Stops recording. The reports stay. */
  @Override
  public void close() {
    listeners.remove(listener);
  }

  private synchronized void add(String cache, Set<LoadFinding> findings) {
    if (reports.size() == MAX_REPORTS) {
      reports.removeFirst();
    }
    reports.add(new LoadReport(cache, findings));
  }
}
