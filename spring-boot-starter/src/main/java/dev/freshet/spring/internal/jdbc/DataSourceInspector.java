package dev.freshet.spring.internal.jdbc;

import static java.util.stream.Collectors.toSet;

import dev.freshet.core.sql.ConnectionOrigin;
import dev.freshet.spring.internal.FillRefusal;
import dev.freshet.spring.internal.OptionalLibraries;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.function.SingletonSupplier;

/**
 * Judges a method that ran outside any transaction. The connections that it used were never bound
 * to the thread, so one is borrowed from each data source that it may have used, on its thread.
 */
public final class DataSourceInspector {
  private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMinutes(1);

  /** Stands for a data source that could not be asked. It matches no mark. */
  private static final ConnectionOrigin UNSEEN = new ConnectionOrigin("", Map.of(), "", false);

  private final Supplier<List<DataSource>> sources;
  private final Supplier<Boolean> hasUnseenSources;

  /** When each of these last failed, by {@link System#nanoTime}. */
  private final Map<DataSource, Long> failures = new ConcurrentHashMap<>();

  /** What each said against fills when it last answered. That stands while it does not answer. */
  private final Map<DataSource, Optional<FillRefusal>> objections = new ConcurrentHashMap<>();

  private record DataSourceState(ConnectionOrigin origin, Optional<FillRefusal> objection) {}

  public DataSourceInspector(ListableBeanFactory beans) {
    this.sources = SingletonSupplier.of(() -> find(beans));
    this.hasUnseenSources = SingletonSupplier.of(() -> hasScopedWithoutProxy(beans));
  }

  /**
   * Returns an objection to the fill, or else adds each place that the value may be from to {@code
   * origins}.
   */
  public Optional<FillRefusal> examine(Set<ConnectionOrigin> origins, OriginQueryRunner queries) {
    List<DataSourceState> answers = askAll(queries);
    Optional<FillRefusal> objection =
        answers.stream().flatMap(each -> each.objection().stream()).findFirst();
    if (objection.isPresent()) {
      return objection;
    }
    if (!answers.isEmpty() && answers.stream().allMatch(each -> each.origin().equals(UNSEEN))) {
      return Optional.of(FillRefusal.UNKNOWN_DATA_SOURCE);
    }
    answers.forEach(each -> origins.add(each.origin()));
    return Optional.empty();
  }

  /**
   * Returns where a method would read. If one data source is a replica or cannot be asked, it may
   * be the right one, and only connections with rows of their own speak against the reader.
   */
  public Set<ConnectionOrigin> probe(OriginQueryRunner queries) {
    List<DataSourceState> answers = askAll(queries);
    boolean comparable =
        answers.stream()
            .allMatch(each -> each.objection().isEmpty() && !each.origin().equals(UNSEEN));
    return answers.stream()
        .map(DataSourceState::origin)
        .filter(origin -> comparable || origin.seesPrivateRows())
        .collect(toSet());
  }

  private List<DataSourceState> askAll(OriginQueryRunner queries) {
    List<DataSourceState> answers = new ArrayList<>();
    for (DataSource source : sources.get()) {
      ask(source, queries).ifPresent(answers::add);
    }
    if (hasUnseenSources.get()) {
      answers.add(new DataSourceState(UNSEEN, Optional.empty()));
    }
    return answers;
  }

  /** Returns empty for a product that Freshet does not support, which has no captured tables. */
  private Optional<DataSourceState> ask(DataSource source, OriginQueryRunner queries) {
    // Methods may do without one of several data sources, and must not each wait for it.
    if (sources.get().size() == 1 || !hasFailedLately(source)) {
      try (Connection connection = source.getConnection()) {
        Optional<FillRefusal> objection =
            TransactionProbe.objectionsToIdle(connection).stream()
                .filter(FillRefusal::isOfSource)
                .findFirst();
        objections.put(source, objection);
        return Optional.of(new DataSourceState(queries.askIdle(connection), objection));
      } catch (SQLFeatureNotSupportedException otherKindOfDatabase) {

        return Optional.empty();
      } catch (SQLException | RuntimeException e) {
        failures.put(source, System.nanoTime());
      }
    }
    return Optional.of(
        new DataSourceState(UNSEEN, objections.getOrDefault(source, Optional.empty())));
  }

  /** Such a bean cannot be asked without creating another data source than the method used. */
  private static boolean hasScopedWithoutProxy(ListableBeanFactory beans) {
    return Stream.of(beans.getBeanNamesForType(DataSource.class))
        .anyMatch(name -> !ScopedProxyUtils.isScopedTarget(name) && !beans.isSingleton(name));
  }

  private boolean hasFailedLately(DataSource source) {
    Long failed = failures.get(source);
    return failed != null && System.nanoTime() - failed < PAUSE_AFTER_FAILURE.toNanos();
  }

  /** A router stands for its targets, since it knows which of them this thread uses. */
  private static List<DataSource> find(ListableBeanFactory beans) {
    List<DataSource> all =
        new ArrayList<>(beans.getBeansOfType(DataSource.class, false, true).values());
    if (OptionalLibraries.SPRING_JDBC) {
      RoutingDataSourceAdapter.findAll(beans).forEach(router -> all.removeAll(router.targets()));
    }
    return List.copyOf(all);
  }
}
