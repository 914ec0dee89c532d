package dev.freshet.shop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.sandbox.DatabaseEngine;
import dev.freshet.shop.web.MemberApplication;
import dev.freshet.shop.web.MemberApplication.Members;
import java.net.CookieManager;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * Two instances of a web application, which are set up by properties alone. One user renames member
 * 1, and another reads member 2.
 */
class ReadYourWritesIT {
  private static final int ROUNDS = Integer.getInteger("rounds", 100);

  private final CookieManager cookies = new CookieManager();
  private final HttpClient writer =
      HttpClient.newBuilder()
          .cookieHandler(cookies)
          .followRedirects(HttpClient.Redirect.NORMAL)
          .build();
  private final HttpClient other = HttpClient.newHttpClient();

  @Test
  void aUserSeesTheirWriteOnEitherInstance_withThePipelineUpOrDown() throws Exception {
    try (WatchedShop shop = new WatchedShop(DatabaseEngine.POSTGRESQL);
        var first = start(shop);
        var second = start(shop)) {
      List<String> urls = List.of(urlOf(first), urlOf(second));
      List<Members> members = List.of(first.getBean(Members.class), second.getBean(Members.class));

      renameAndFollow(urls, "up");
      int othersLoads = members.stream().mapToInt(each -> each.loadsOf(2)).sum();
      System.out.printf("The other user had %d loads in %d reads%n", othersLoads, ROUNDS);
      assertThat(othersLoads).isLessThan(ROUNDS / 10);
      assertThat(cookies.getCookieStore().getCookies())
          .extracting(cookie -> cookie.getName())
          .containsExactlyInAnyOrder("own", "Freshet-Ticket");

      shop.stopPipeline();
      renameAndFollow(urls, "down");

      // Without a cookie, a request still reads its own write, and can pass the ticket on in a
      // header.
      HttpResponse<String> renamed = send(other, post(urls.get(0) + "/rename-and-show?name=last"));
      assertThat(renamed.body()).isEqualTo("last");
      shop.database.execute("update member set name = 'unseen' where id = 2");
      String ticket = renamed.headers().firstValue("Freshet-Ticket").orElseThrow();
      String forged = ticket.replaceFirst("\\.\\d", ".9");
      assertThat(send(other, get(urls.get(1), 2).header("Freshet-Ticket", forged)).body())
          .isEqualTo("bob");
      assertThat(send(other, get(urls.get(1), 2).header("Freshet-Ticket", ticket)).body())
          .isEqualTo("unseen");
    }
  }

  private void renameAndFollow(List<String> urls, String prefix) throws Exception {
    for (int round = 0; round < ROUNDS; round++) {
      String here = urls.get(round % 2);
      String there = urls.get(1 - round % 2);
      send(other, get(there, 1));
      assertThat(
              send(
                      writer,
                      post(
                          "%s/rename?name=%s%d&then=%s/member?id=1"
                              .formatted(here, prefix, round, there)))
                  .body())
          .isEqualTo(prefix + round);
      assertThat(send(other, get(there, 2)).body()).isEqualTo("bob");
    }
  }

  private static ConfigurableApplicationContext start(WatchedShop shop) {
    return shop.startWithoutFile(
        MemberApplication.class,
        "--spring.main.web-application-type=servlet",
        "--server.address=127.0.0.1",
        "--server.port=0",
        "--freshet.caches.member.max-staleness=10m",
        "--freshet.caches.member.near=all",
        "--freshet.session.secret=shared by both instances");
  }

  private static String urlOf(ConfigurableApplicationContext application) {
    return "http://127.0.0.1:" + application.getEnvironment().getProperty("local.server.port");
  }

  private static HttpRequest.Builder get(String url, int id) {
    return HttpRequest.newBuilder(URI.create(url + "/member?id=" + id));
  }

  private static HttpRequest.Builder post(String url) {
    return HttpRequest.newBuilder(URI.create(url)).POST(HttpRequest.BodyPublishers.noBody());
  }

  private static HttpResponse<String> send(HttpClient user, HttpRequest.Builder request)
      throws Exception {
    return user.send(request.build(), HttpResponse.BodyHandlers.ofString());
  }
}
