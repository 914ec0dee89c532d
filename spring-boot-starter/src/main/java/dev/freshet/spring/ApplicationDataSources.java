package dev.freshet.spring;

import dev.freshet.client.internal.UnvouchedReason;
import dev.freshet.core.sql.ConnectionOrigin;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.function.SingletonSupplier;

/**
 * Judges a method that ran outside any transaction. The connections that it used were never bound
 * to the thread, so one is borrowed from each data source that it may have used, on its thread.
 */
final class ApplicationDataSources {
  private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMinutes(1);

  private final Supplier<List<DataSource>> sources;

  /** When each of these last failed, by {@link System#nanoTime}. */
  private final Map<DataSource, Long> failures = new ConcurrentHashMap<>();

  ApplicationDataSources(ListableBeanFactory beans) {
    this.sources = SingletonSupplier.of(() -> find(beans));
  }

  /**
   * Returns an objection to the fill, or else tells the visit where its value came from. If the
   * data sources lead to different places, that is unknown, and the value is stored unvouched.
   */
  Optional<Refusal> examine(Visit visit, OriginQueries queries) {
    Set<ConnectionOrigin> origins = new HashSet<>();
    List<DataSource> all = sources.get();
    for (DataSource source : all) {
      if (hasFailedLately(source)) {
        continue;
      }
      try (Connection connection = source.getConnection()) {
        Optional<Refusal> objection =
            Probe.objectionsToIdle(connection).stream().filter(Refusal::isOfSource).findFirst();
        if (objection.isPresent()) {
          return objection;
        }
        origins.add(queries.askIdle(connection));
      } catch (SQLFeatureNotSupportedException otherKindOfDatabase) {
        failures.put(source, System.nanoTime());
      } catch (SQLException | RuntimeException e) {
        if (all.size() == 1) {
          return Optional.of(Refusal.UNKNOWN_TRANSACTION);
        }
        // The method did without this one, and later loads must not each wait for it.
        failures.put(source, System.nanoTime());
      }
    }
    if (origins.size() > 1) {
      visit.doubt(UnvouchedReason.UNKNOWN_ORIGIN);
    } else {
      origins.forEach(visit::readFrom);
    }
    return Optional.empty();
  }

  private boolean hasFailedLately(DataSource source) {
    Long failed = failures.get(source);
    return failed != null && System.nanoTime() - failed < PAUSE_AFTER_FAILURE.toNanos();
  }

  /** A router stands for its targets, since it knows which of them this thread uses. */
  private static List<DataSource> find(ListableBeanFactory beans) {
    List<DataSource> all = new ArrayList<>(beans.getBeansOfType(DataSource.class).values());
    if (OptionalLibraries.SPRING_JDBC) {
      DataSourceRouter.findAll(beans).forEach(router -> all.removeAll(router.targets()));
    }
    return List.copyOf(all);
  }
}
