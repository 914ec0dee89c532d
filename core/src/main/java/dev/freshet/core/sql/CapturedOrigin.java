package dev.freshet.core.sql;

import dev.freshet.core.TextDigest;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * What a {@link ConnectionOrigin} must show for its rows to be those whose changes the pipeline
 * captures. The cdc-consumer publishes one for each cache, and clients read it from the mark. It
 * holds only digests, so no host or schema is named in Kafka or Redis.
 *
 * @param meanings a digest for each name whose meaning matters to the cache
 */
public record CapturedOrigin(String server, List<String> meanings) {
  /** That of a query which reads a session's own variables, so that no two sessions may share. */
  public static final CapturedOrigin PER_SESSION = new CapturedOrigin("*", List.of());

  private static final String VERSION = "1";

  /** Takes the cdc-consumer's own origin, and a test of which labels matter. */
  public static CapturedOrigin of(ConnectionOrigin own, Predicate<String> matters) {
    return new CapturedOrigin(
        TextDigest.of(own.server()),
        own.meanings().entrySet().stream()
            .filter(each -> matters.test(each.getKey()))
            .map(each -> TextDigest.of(each.getKey() + "\0" + each.getValue()))
            .sorted()
            .toList());
  }

  /** Reads what {@link #text} wrote; empty if it is blank or of a later version. */
  public static Optional<CapturedOrigin> parse(String text) {
    List<String> words = List.of(text.split(" ", -1));
    return words.size() >= 2 && words.get(0).equals(VERSION)
        ? Optional.of(new CapturedOrigin(words.get(1), words.subList(2, words.size())))
        : Optional.empty();
  }

  /** Returns the same names on another run of a server. */
  public CapturedOrigin on(String run) {
    return equals(PER_SESSION) ? this : new CapturedOrigin(TextDigest.of(run), meanings);
  }

  /** Whether a connection reads the captured tables, as every other such connection does. */
  public boolean matches(ConnectionOrigin connection) {
    return !connection.seesPrivateRows()
        && sharesServerWith(connection)
        && sharesMeaningsWith(connection);
  }

  /** Whether a connection leads to the captured run of the captured server. */
  public boolean sharesServerWith(ConnectionOrigin connection) {
    return server.equals(TextDigest.of(connection.server()));
  }

  /** Whether every name that matters means the same to a connection. */
  public boolean sharesMeaningsWith(ConnectionOrigin connection) {
    return of(connection, label -> true).meanings().containsAll(meanings);
  }

  /** Returns the form that beats and marks carry. */
  public String text() {
    return (VERSION + " " + server + " " + String.join(" ", meanings)).strip();
  }
}
