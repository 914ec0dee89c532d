package dev.freshet.shop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.shop.plain.Lookups;
import dev.freshet.shop.plain.PlainApplication;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;

/** A value that is stored must not be made of one that another cache kept. */
class CachesWithinALoadIT {
  private static ConfigurableApplicationContext application;
  private static volatile String row;

  private final int id = Standalone.newId();
  private final Lookups lookups = application.getBean(Lookups.class);

  @EnableAsync
  public static class Rows {
    @Bean
    static ConcurrentMapCacheManager local() {
      return new ConcurrentMapCacheManager();
    }

    @Cacheable(cacheNames = "rows", cacheManager = "local")
    public String local(int id) {
      return row;
    }
  }

  public static class Background {
    private final Lookups lookups;

    Background(Lookups lookups) {
      this.lookups = lookups;
    }

    @Async
    public CompletableFuture<Object> find(int id) {
      return CompletableFuture.completedFuture(lookups.find(id));
    }
  }

  public static class Pages {
    private final Lookups lookups;
    private final Background background;

    Pages(Lookups lookups, Background background) {
      this.lookups = lookups;
      this.background = background;
    }

    @Cacheable(cacheNames = "pages", key = "#id")
    public Object page(int id, String how) {
      return switch (how) {
        case "lambda" -> CompletableFuture.supplyAsync(() -> lookups.find(id)).join();
        case "reference" ->
            CompletableFuture.completedFuture(id).thenApplyAsync(lookups::find).join();
        default -> background.find(id).join();
      };
    }
  }

  @BeforeAll
  static void start() {
    application =
        Standalone.application(PlainApplication.class, Rows.class, Background.class, Pages.class)
            .run();
  }

  @AfterAll
  static void stop() {
    application.close();
  }

  @Test
  void aMethodOfAnotherManagerIsRun_onlyWithinTheLoad() {
    Rows rows = application.getBean(Rows.class);
    row = "old";
    assertThat(rows.local(id)).isEqualTo("old");
    row = "new";
    lookups.loadWith(rows::local);
    int before = lookups.loads();

    assertThat(List.of(lookups.find(id), lookups.find(id))).containsOnly("new");
    assertThat(lookups.loads()).isEqualTo(before + 1);
    assertThat(rows.local(id)).isEqualTo("old");
  }

  @Test
  void aValueFromAnotherManagersCacheIsNotStored() {
    ConcurrentMapCacheManager local = application.getBean(ConcurrentMapCacheManager.class);
    local.getCache("rows").put(id, "old");
    lookups.loadWith(key -> local.getCache("rows").get(key, String.class));

    assertServedButNotStored();
  }

  @Test
  void aValueFromAFreshCacheIsNotStored() {
    FreshCache<Integer, String> pages =
        application
            .getBean(Freshet.class)
            .cache("pages", Integer.class, Codec.string())
            .loadWith(key -> "old");
    lookups.loadWith(key -> pages.get(key).orElseThrow());

    assertServedButNotStored();
  }

  @ParameterizedTest
  @ValueSource(strings = {"lambda", "reference", "async"})
  void aCachedMethodThatALoadCallsOnAnotherThreadIsRun(String how) {
    lookups.loadWith(key -> "old");
    assertThat(lookups.find(id)).isEqualTo("old");
    lookups.loadWith(key -> "new");

    assertThat(application.getBean(Pages.class).page(id, how)).isEqualTo("new");

    assertThat(application.getBean(Background.class).find(id).join()).isEqualTo("old");
  }

  @Test
  void anUnrelatedTaskStillHitsWhileALoadRuns() {
    lookups.loadWith(key -> "old");
    assertThat(lookups.find(id)).isEqualTo("old");
    lookups.loadWith(
        key -> key == id ? "new" : CompletableFuture.supplyAsync(() -> lookups.find(id)).join());

    // The task's code is this class's, so to the loading bean it is any other caller.
    assertThat(lookups.find(Standalone.newId())).isEqualTo("old");
  }

  private void assertServedButNotStored() {
    assertThat(lookups.findInSync(id)).isEqualTo("old");
    assertThat(lookups.find(id)).isEqualTo("old");
    lookups.loadWith(key -> "new");
    assertThat(lookups.find(id)).isEqualTo("new");
  }
}
