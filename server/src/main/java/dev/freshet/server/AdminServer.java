package dev.freshet.server;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.function.BooleanSupplier;

/** The read-only HTTP routes of {@code freshet run}, which are served until the process ends. */
final class AdminServer {
  private AdminServer() {}

  static void start(InetSocketAddress address, BooleanSupplier ready) throws IOException {
    HttpServer server = HttpServer.create(address, 0);
    server.createContext(
        "/readyz",
        exchange -> {
          try (exchange) {
            exchange.sendResponseHeaders(ready.getAsBoolean() ? 200 : 503, -1);
          }
        });
    server.start();
  }
}
