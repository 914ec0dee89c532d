package dev.freshet.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.Base64;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * Signs the time of a {@linkplain FreshetSession session's} last write, so that a user can carry it
 * in a cookie or a header. Without the secret nobody can make a ticket for a later time, and so
 * keep their reads away from the cache. A ticket holds only the time and the signature.
 * Thread-safe.
 */
public final class SessionTickets {
  private static final int MIN_SECRET_LENGTH = 16;
  private static final String ALGORITHM = "HmacSHA256";
  private static final Pattern TICKET = Pattern.compile("1\\.(\\d{1,15})\\.[\\w-]{43}");

  private final SecretKeySpec key;

  private SessionTickets(String secret) {
    this.key = new SecretKeySpec(secret.getBytes(UTF_8), ALGORITHM);
  }

  /**
   * Returns the signer for a secret that all of the application's processes share.
   *
   * @throws IllegalArgumentException if the secret has fewer than 16 characters
   */
  public static SessionTickets withSecret(String secret) {
    if (secret.length() < MIN_SECRET_LENGTH) {
      throw new IllegalArgumentException(
          "The secret for session tickets needs at least " + MIN_SECRET_LENGTH + " characters");
    }
    return new SessionTickets(secret);
  }

  /** Returns a ticket, which has only characters that a cookie or a URL may hold. */
  public String sign(Instant lastWrite) {
    String content = "1." + lastWrite.toEpochMilli();
    try {
      Mac mac = Mac.getInstance(ALGORITHM);
      mac.init(key);
      byte[] signature = mac.doFinal(("freshet-ticket " + content).getBytes(UTF_8));
      return content + "." + Base64.getUrlEncoder().withoutPadding().encodeToString(signature);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every Java platform has " + ALGORITHM, e);
    }
  }

  /** Returns the time in a ticket; empty unless the ticket was signed with this secret. */
  public Optional<Instant> verify(String ticket) {
    Matcher parts = TICKET.matcher(ticket);
    return Optional.of(parts)
        .filter(Matcher::matches)
        .map(matched -> Instant.ofEpochMilli(Long.parseLong(matched.group(1))))
        .filter(time -> MessageDigest.isEqual(sign(time).getBytes(UTF_8), ticket.getBytes(UTF_8)));
  }
}
