package dev.freshet.spring.internal.jdbc;

import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Something derived from the application's data sources. It is derived again whenever the
 * application has more singletons than before, because a lazy bean can bring a data source along at
 * any time. Any thread may ask.
 */
final class DataSourceDerivedValue<T> implements Supplier<T> {
  private final ConfigurableListableBeanFactory beans;
  private final Function<List<DataSource>, T> derive;
  private volatile @Nullable DerivedValue<T> latest;

  private record DerivedValue<T>(int singletons, T value) {}

  DataSourceDerivedValue(
      ConfigurableListableBeanFactory beans, Function<List<DataSource>, T> derive) {
    this.beans = beans;
    this.derive = derive;
  }

  @Override
  public T get() {
    int singletons = beans.getSingletonCount();
    DerivedValue<T> known = latest;
    if (known != null && known.singletons() == singletons) {
      return known.value();
    }
    // A bean that is still being created is counted already, and cannot be looked into yet.
    boolean settled = Stream.of(beans.getSingletonNames()).noneMatch(beans::isCurrentlyInCreation);
    T value = derive.apply(DataSourceFinder.findAll(beans));
    latest = settled ? new DerivedValue<>(singletons, value) : null;
    return value;
  }
}
