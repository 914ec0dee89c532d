package dev.freshet.shipping;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.common.io.Resources;
import dev.freshet.sandbox.ExternalProgram;
import dev.freshet.sandbox.Sandbox;
import dev.freshet.server.Main;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.ComposeContainer;
import org.testcontainers.containers.wait.strategy.Wait;
import org.yaml.snakeyaml.Yaml;

class ComposeIT {
  private static final Path COMPOSE = Path.of("../../compose").toAbsolutePath().normalize();

  @AutoClose private final Sandbox sandbox = new Sandbox();

  @Test
  void theStackIsValidAndEveryFileThatItMountsExists() {
    assumeTrue(ExternalProgram.COMPOSE.isAvailable(), "docker-compose cannot be installed here");

    String resolved =
        sandbox
            .run(
                ExternalProgram.COMPOSE.path("docker-compose"),
                "-f",
                COMPOSE.resolve("compose.yaml").toString(),
                "config")
            .awaitSuccess();

    assertThat(
            Pattern.compile("(?:source:|-) (/.*?)(?::.*)?\n")
                .matcher(resolved)
                .results()
                .map(match -> Path.of(match.group(1)))
                .filter(path -> path.startsWith(COMPOSE.getParent())))
        .isNotEmpty()
        .allMatch(Files::exists);
  }

  @Test
  void theExamplesSettingsCanBeRead() throws IOException {
    Map<String, Map<String, String>> configMap =
        new Yaml()
            .load(Files.readString(COMPOSE.resolve("kubernetes.yaml")).split("\n---\n", -1)[0]);

    for (String settings :
        List.of(
            Files.readString(COMPOSE.resolve("freshet.yaml")),
            configMap.get("data").get("freshet.yaml"))) {
      Path file = Files.writeString(sandbox.newFolder("example").resolve("freshet.yaml"), settings);
      StringWriter output = new StringWriter();
      assertThat(
              Main.execute(
                  new PrintWriter(output), new PrintWriter(output), "plan", "-c", file.toString()))
          .as("%s", output)
          .isZero();
    }
  }

  /** It takes the stack's own ports, so it cannot run beside the stack. */
  @Test
  @Timeout(value = 15, unit = TimeUnit.MINUTES)
  void theStackBecomesReadyAndIsScraped() throws IOException {
    if (!DockerClientFactory.instance().isDockerAvailable()) {
      System.out.println("Skipping the smoke test of compose/: there is no Docker engine.");
      Assumptions.abort("There is no Docker engine");
    }
    try (ComposeContainer stack =
        new ComposeContainer(COMPOSE.resolve("compose.yaml").toFile())
            .withBuild(true)
            .waitingFor(
                "freshet",
                Wait.forLogMessage(".*Ready.*", 1).withStartupTimeout(Duration.ofMinutes(5)))) {
      stack.start();

      Map.of(
              "http://127.0.0.1:7070/api/dashboard", "\"verdict\":\"FRESH\"",
              "http://127.0.0.1:9090/api/v1/query?query=freshet_cache_fresh",
                  "\"cache\":\"product\"",
              "http://127.0.0.1:3000/api/health", "\"ok\"")
          .forEach(
              (page, expected) ->
                  await(page)
                      .atMost(Duration.ofMinutes(2))
                      .ignoreExceptions()
                      .until(
                          () ->
                              Resources.toString(URI.create(page).toURL(), UTF_8)
                                  .contains(expected)));
    }
  }
}
