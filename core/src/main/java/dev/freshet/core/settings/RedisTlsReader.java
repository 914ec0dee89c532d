package dev.freshet.core.settings;

import io.lettuce.core.SslOptions;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;

/**
 * Reads the {@code redis.tls} section, whose files are PEM and are read again for each connection.
 */
final class RedisTlsReader {
  private RedisTlsReader() {}

  static SslOptions read(SettingNode section) {
    section.allowing("ca", "certificate", "key");
    SslOptions.Builder options = SslOptions.builder();
    SettingNode ca = section.get("ca");
    if (ca.isPresent()) {
      options.trustManager(readable(ca));
      requireUsable(options, ca, "expected certificates in PEM form");
    }
    SettingNode certificate = section.get("certificate");
    SettingNode key = section.get("key");
    if (certificate.isPresent() || key.isPresent()) {
      options.keyManager(readable(certificate), readable(key), null);
      requireUsable(
          options,
          section,
          "expected a certificate in PEM form, and a key that begins with BEGIN PRIVATE KEY."
              + " `openssl pkcs8 -topk8 -nocrypt` converts other keys.");
    }
    return options.build();
  }

  private static File readable(SettingNode setting) {
    Path file = setting.file();
    if (!Files.isReadable(file) || Files.isDirectory(file)) {
      // The value is not quoted in the message, because the user may have pasted the private key
      // itself.
      throw setting.problem(
          "expected the path of a readable file, absolute or from this file's folder");
    }
    return file.toFile();
  }

  private static void requireUsable(
      SslOptions.Builder options, SettingNode setting, String expected) {
    try {
      options.build().createSslContextBuilder();
    } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
      throw setting.problem(expected);
    }
  }
}
