package dev.freshet.server;

import dev.freshet.cdc.Connectors;
import dev.freshet.cdc.database.CapturedDatabase;
import dev.freshet.cdc.database.Connector;
import dev.freshet.core.settings.Deployment;
import dev.freshet.core.settings.Setting;
import dev.freshet.core.settings.SettingsFile;
import dev.freshet.server.admin.AdminSettings;
import dev.freshet.topics.KafkaSettings;
import dev.freshet.topics.LagLimit;
import dev.freshet.topics.Topics;
import java.nio.file.Path;

/** The settings file. Sections are read on demand, so a command needs only the secrets it uses. */
final class Setup {
  private final Path file;
  private final Setting root;
  private final Deployment deployment;

  private Setup(Path file, Setting root) {
    this.file = file;
    this.root = root;
    this.deployment = Deployment.readWithRules(root);
  }

  static Setup open(Path file) {
    return new Setup(file, read(file));
  }

  /** Checks only the names of the sections. */
  static Setting read(Path file) {
    return SettingsFile.open(file)
        .allowing(
            "name",
            "create",
            "max-lag",
            "database",
            "kafka",
            "topics",
            "redis",
            "admin",
            "caches",
            "evict");
  }

  Path file() {
    return file;
  }

  Deployment deployment() {
    return deployment;
  }

  Connector connector() {
    return Connectors.read(root);
  }

  CapturedDatabase database() {
    return connector().capturedFor(deployment, this::topics);
  }

  KafkaSettings kafka() {
    return KafkaSettings.read(root);
  }

  Topics topics() {
    return new Topics(deployment.name(), kafka());
  }

  AdminSettings admin() {
    return AdminSettings.read(root);
  }

  LagLimit lagLimit() {
    return LagLimit.read(root);
  }

  boolean creates() {
    return Deployment.readCreates(root);
  }
}
