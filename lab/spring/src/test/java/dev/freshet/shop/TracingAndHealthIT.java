package dev.freshet.shop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.shop.plain.Lookups;
import dev.freshet.shop.plain.PlainApplication;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.ClassUtils;

class TracingAndHealthIT {
  static class Recorder implements ObservationHandler<Observation.Context> {
    final List<String> ended = new CopyOnWriteArrayList<>();

    @Override
    public boolean supportsContext(Observation.Context context) {
      return context.getName().startsWith("freshet.");
    }

    @Override
    public void onStop(Observation.Context context) {
      ended.add(
          context.getName()
              + " "
              + context.getAllKeyValues().stream()
                  .filter(tag -> !tag.getKey().equals("error"))
                  .map(tag -> tag.getValue())
                  .toList());
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void readsAndLoadsAreObservationsOnlyIfAskedFor(boolean enabled) {
    try (var application =
        Standalone.application(PlainApplication.class, Recorder.class)
            .run("--freshet.tracing.enabled=" + enabled)) {
      Lookups lookups = application.getBean(Lookups.class);
      int id = Standalone.newId();

      lookups.find(id);
      lookups.find(id);

      assertThat(application.getBean(Recorder.class).ended)
          .isEqualTo(
              enabled
                  ? List.of(
                      "freshet.read [names, miss]",
                      "freshet.load [names]",
                      "freshet.read [names, hit]")
                  : List.of());
    }
  }

  @Test
  void aCacheThatStoresNothingIsAProblemUntilItDoes() throws ReflectiveOperationException {
    try (var application = Standalone.application(PlainApplication.class).run()) {
      Lookups lookups = application.getBean(Lookups.class);
      lookups.loadWith(id -> Stream.of(id));
      for (int call = 0; call < 100; call++) {
        lookups.find(Standalone.newId());
      }
      assertThat(healthOf(application)).contains("Cache 'names' stores nothing", "`codec`");

      lookups.loadWith(id -> "plain");
      lookups.find(Standalone.newId());
      assertThat(healthOf(application)).doesNotContain("stores nothing");
    }
  }

  /** The indicator's interface differs between lines of Boot. */
  private static String healthOf(ConfigurableApplicationContext application)
      throws ReflectiveOperationException {
    Object indicator = application.getBean("freshetHealthIndicator");
    return ClassUtils.getAllInterfaces(indicator)[0]
        .getMethod("health")
        .invoke(indicator)
        .toString();
  }
}
