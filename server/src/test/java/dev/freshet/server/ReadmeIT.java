package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.sql.DataSource;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The README's settings and Java example, as they are written there. */
class ReadmeIT {
  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture();

  @Test
  void theExampleCompilesAndReads(@TempDir Path folder) throws Exception {
    String settings = block("yaml");
    deployment
        .watching("all")
        .create(
            Workload.STORE + "; create index on track (album_id)",
            settings.replaceFirst("(?s).*\ncaches:[^\n]*\n", "").stripIndent())
        .start()
        .awaitWatched("track", "genre");
    Path source =
        Files.writeString(
            folder.resolve("Example.java"),
            """
            import dev.freshet.client.*;
            import java.sql.*;
            import java.util.*;
            import javax.sql.DataSource;

            public class Example {
              public static String run(java.nio.file.Path settings, DataSource pool) {
                java.time.Instant committedAt = java.time.Instant.now();
                %s
                return track.get().name() + ", " + mine.get().trackId() + ", " + page.value().get().split(", ").length
                    + ", " + pages.read(7).source(); }
              }
            }\
            """
                .formatted(block("java").replaceFirst("}\\s*$", "")));

    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, "-proc:none", source.toString()))
        .isZero();

    try (URLClassLoader classes =
        new URLClassLoader(new URL[] {folder.toUri().toURL()}, getClass().getClassLoader())) {
      Object result =
          classes
              .loadClass("Example")
              .getMethod("run", Path.class, DataSource.class)
              .invoke(null, deployment.settingsFile(), deployment.pool());
      assertThat(result).isEqualTo("Track 42, 42, 10, REDIS");
    }
  }

  private static String block(String language) throws IOException {
    Matcher block =
        Pattern.compile("```" + language + "\n(?!@Cacheable)(.*?)```", Pattern.DOTALL)
            .matcher(Files.readString(Path.of("../README.md")));
    assertThat(block.find()).isTrue();
    return block.group(1);
  }
}
