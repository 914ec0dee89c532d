package dev.freshet.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RoutesIT {
  private static final String TOKEN = "0123456789abcdef";

  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture();

  @Test
  void keysNeedTheTokenAndNoOtherRouteShowsThem() throws IOException {
    deployment
        .withToken(TOKEN)
        .create("create table item (id text primary key)", DeploymentFixture.ITEM_CACHE)
        .start();
    deployment.run("hot-keys", "pin", "item", "ann@example.com");
    URI page = deployment.serveDashboard();

    await()
        .untilAsserted(
            () ->
                assertThat(request(page, "GET /api/keys", "Authorization: Bearer " + TOKEN))
                    .contains("ann@example.com"));

    assertThat(request(page, "GET /api/keys", "Host: localhost")).startsWith("HTTP/1.1 401");
    assertThat(request(page, "GET /api/keys", "Authorization: Bearer x" + TOKEN))
        .startsWith("HTTP/1.1 401");
    for (String route : List.of("/", "/api/dashboard", "/metrics", "/livez", "/readyz")) {
      assertThat(request(page, "GET " + route, "Host: localhost"))
          .startsWith("HTTP/1.1 200")
          .doesNotContain("ann@", TOKEN);
    }
    assertThat(request(page, "POST /api/dashboard", "Host: localhost")).startsWith("HTTP/1.1 405");
    assertThat(request(page, "GET /../simplelogger.properties", "Host: localhost"))
        .startsWith("HTTP/1.1 404");
  }

  @Test
  void withoutATokenKeysGoOnlyToRequestsThatNameLoopback() throws IOException {
    URI page =
        deployment
            .create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE)
            .start()
            .serveDashboard();

    await()
        .untilAsserted(
            () ->
                assertThat(request(page, "GET /api/keys", "Host: localhost:7070"))
                    .startsWith("HTTP/1.1 200"));

    assertThat(request(page, "GET /api/keys", "Host: 127.0.0.1.example.com"))
        .startsWith("HTTP/1.1 403");
  }

  /** The JDK's clients do not let a caller choose the Host header. */
  private static String request(URI server, String line, String header) throws IOException {
    try (Socket socket = new Socket(server.getHost(), server.getPort())) {
      socket
          .getOutputStream()
          .write(
              (line + " HTTP/1.1\r\n" + header + "\r\nConnection: close\r\n\r\n").getBytes(UTF_8));
      return new String(socket.getInputStream().readAllBytes(), UTF_8);
    }
  }
}
