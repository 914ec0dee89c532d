package dev.freshet.spring.internal.config;

import dev.freshet.client.Freshet;
import dev.freshet.client.FreshetSession;
import dev.freshet.client.SessionTickets;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.Cookie;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ResponseCookie;
import org.springframework.web.filter.OncePerRequestFilter;

/**
 * Makes each request a {@link FreshetSession}, so that it reads its own writes. With tickets, the
 * user's later requests do too, on any instance: a write's time goes out in a cookie and a header,
 * and comes back in either.
 */
public final class SessionFilter extends OncePerRequestFilter implements Ordered {
  private static final String TICKET = "Freshet-Ticket";

  /**
   * Early, because other filters may write or read caches too. Boot's filter for the request's
   * encoding comes before.
   */
  private static final int ORDER = Ordered.HIGHEST_PRECEDENCE + 10;

  private final Supplier<Freshet> freshet;
  private final Optional<SessionTickets> tickets;

  /**
   * The client is asked for at the first request, because the server creates its filters before
   * other beans.
   */
  public SessionFilter(Supplier<Freshet> freshet, Optional<SessionTickets> tickets) {
    this.freshet = freshet;
    this.tickets = tickets;
  }

  @Override
  public int getOrder() {
    return ORDER;
  }

  @Override
  protected void doFilterInternal(
      HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws ServletException, IOException {
    Optional<Instant> lastWrite = tickets.flatMap(signer -> lastWriteOf(request, signer));
    try (FreshetSession session =
        lastWrite.map(freshet.get()::openSession).orElseGet(freshet.get()::openSession)) {
      // The ticket is set at once, because a response takes no header after its body has begun.
      tickets.ifPresent(
          signer -> session.onWrite(time -> setTicket(request, response, signer.sign(time))));
      chain.doFilter(request, response);
    }
  }

  private static Optional<Instant> lastWriteOf(HttpServletRequest request, SessionTickets signer) {
    Stream<String> cookies =
        Stream.ofNullable(request.getCookies())
            .flatMap(Stream::of)
            .filter(cookie -> cookie.getName().equals(TICKET))
            .map(Cookie::getValue);
    return Stream.concat(Stream.ofNullable(request.getHeader(TICKET)), cookies)
        .flatMap(ticket -> signer.verify(ticket).stream())
        .max(Comparator.naturalOrder());
  }

  /** Replaces the ticket of an earlier write, and keeps the application's cookies. */
  private static void setTicket(
      HttpServletRequest request, HttpServletResponse response, String ticket) {
    if (response.isCommitted()) {
      return;
    }
    List<String> others =
        response.getHeaders(HttpHeaders.SET_COOKIE).stream()
            .filter(cookie -> !cookie.startsWith(TICKET + "="))
            .toList();
    response.setHeader(TICKET, ticket);
    response.setHeader(
        HttpHeaders.SET_COOKIE,
        ResponseCookie.from(TICKET, ticket)
            .path("/")
            .httpOnly(true)
            .sameSite("Lax")
            .secure(request.isSecure())
            .build()
            .toString());
    others.forEach(cookie -> response.addHeader(HttpHeaders.SET_COOKIE, cookie));
  }
}
