package dev.freshet.auditor;

import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.settings.SettingsFile;
import dev.freshet.sandbox.RedisServer;
import dev.freshet.sandbox.Sandbox;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A deployment on a real Redis of its own, with no pipeline: a test writes the marks itself. */
final class AuditorFixture implements AutoCloseable {
  private static final String SETTINGS =
      """
      name: shop
      redis: {uri: '%s', timeout: 20s}
      caches:
        item: {key: [id], depends-on: [{table: t, key: [id]}], max-staleness: 10m, clock-skew: 10ms, hot-above: off}
        paged: {key: [id], vary: [page], depends-on: [{table: t, key: [id]}]}
      """;

  private final Sandbox sandbox = new Sandbox();
  final RedisServer redis = sandbox.redis();
  final Path file = writeSettings();
  final DeploymentSettings deployment = DeploymentSettings.read(SettingsFile.open(file));
  final ShardRouter shards = new ShardRouter(deployment);

  /** Lists a cache in the mark, and moves the mark to the present. */
  void mark(String cache) {
    Fingerprint listed = deployment.cache(cache).fingerprint();
    redis.call(
        "HSET",
        "shop::mark",
        "version",
        "1",
        "time",
        "" + System.currentTimeMillis(),
        "g:" + listed,
        "7",
        "c:" + listed,
        "id:INTEGER");
  }

  EntryName name(String cache, int id) {
    return EntryName.of(deployment.cache(cache).fingerprint(), List.of("" + id));
  }

  String key(String cache, int id) {
    return "shop:" + name(cache, id);
  }

  @Override
  public void close() {
    shards.close();
    sandbox.close();
  }

  private Path writeSettings() {
    try {
      return Files.writeString(
          sandbox.newFolder("settings").resolve("freshet.yaml"), SETTINGS.formatted(redis.uri()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
