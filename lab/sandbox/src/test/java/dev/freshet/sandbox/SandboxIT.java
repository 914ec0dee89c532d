package dev.freshet.sandbox;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class SandboxIT {
  /**
   * This is the build's first test. Here the user sees an install, and no test's timeout covers it.
   */
  @BeforeAll
  @Timeout(value = 15, unit = MINUTES)
  static void installWhatIsMissing() {
    assertThat(Path.of(ExternalProgram.POSTGRES.path("initdb"))).isExecutable();
    assertThat(Path.of(ExternalProgram.REDIS.path("redis-cli"))).isExecutable();
  }

  @Test
  void closingStopsEveryServerAndRemovesItsFiles() {
    Path folder;
    List<RedisServer> cluster;
    Database database;
    try (Sandbox sandbox = new Sandbox()) {
      folder = sandbox.newFolder("files");
      cluster = sandbox.redisCluster(3);
      database = sandbox.postgres().createDatabase("shop");

      assertThat(cluster.get(0).call("GET", "foo")).startsWith("MOVED 12182");
      assertThat(database.column("show wal_level")).containsExactly("logical");
    }

    assertThat(cluster).noneMatch(node -> PortAllocator.accepts(node.port()));
    assertThat(database.acceptsConnections()).isFalse();
    assertThat(folder.getParent()).doesNotExist();
  }

  @Test
  void serversEndWhenTheirOwnerIsKilled() {
    try (Sandbox sandbox = new Sandbox()) {
      List<String> options =
          List.of(
              "-Dsandbox.programs=" + System.getProperty("sandbox.programs"),
              "-Djava.io.tmpdir=" + sandbox.newFolder("owner"));
      ChildProcess owner = sandbox.java("owner", options, Owner.class.getName());
      owner.awaitUntil(() -> owner.output().contains("port "));
      int port = Integer.parseInt(owner.output().replaceAll("(?s).*port ", "").strip());
      assertThat(PortAllocator.accepts(port)).isTrue();

      owner.kill();

      await().until(() -> !PortAllocator.accepts(port));
    }
  }

  static final class Owner {
    public static void main(String[] arguments) throws InterruptedException {
      System.out.println("port " + new Sandbox().redis().port());
      Thread.currentThread().join();
    }
  }
}
