package dev.freshet.server;

import dev.freshet.cdc.Connectors;
import dev.freshet.cdc.database.CapturedDatabase;
import dev.freshet.cdc.database.Connector;
import dev.freshet.core.settings.Deployment;
import dev.freshet.core.settings.Setting;
import dev.freshet.core.settings.SettingsFile;
import dev.freshet.topics.KafkaSettings;
import dev.freshet.topics.Topics;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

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
    return new Setup(
        file,
        SettingsFile.open(file)
            .allowing("name", "database", "kafka", "topics", "redis", "admin", "caches", "evict"));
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

  InetSocketAddress adminAddress() {
    Setting listen = root.get("admin").allowing("listen").get("listen");
    return listen.orElse(given -> given.parse(Setup::address), address("127.0.0.1:7070"));
  }

  private static InetSocketAddress address(String text) {
    Matcher match = Pattern.compile("(.+):(\\d{1,5})").matcher(text);
    if (!match.matches()) {
      throw new IllegalArgumentException("expected host:port, such as 127.0.0.1:7070");
    }
    return new InetSocketAddress(match.group(1), Integer.parseInt(match.group(2)));
  }
}
