package dev.freshet.cdc.mysql.binlog;

import com.github.shyiko.mysql.binlog.network.SSLMode;
import java.io.File;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/**
 * Sets up TLS for the binlog connection as the JDBC URL's options ask, accepting the option names
 * of both the MySQL and the MariaDB driver. Key and trust stores are read again for each
 * connection.
 */
public final class BinlogTls {
  private final Map<String, String> options;
  private final SSLMode mode;

  /**
   * Reads a URL's options.
   *
   * @param defaultMode the driver's {@code sslMode} if the URL has none
   * @throws IllegalArgumentException if the options ask for TLS in a way that this class does not
   *     support
   */
  public BinlogTls(Map<String, String> options, String defaultMode) {
    if (options.entrySet().stream()
        .map(Object::toString)
        .anyMatch(
            option ->
                option.matches(
                    "(?i)(useSSL|requireSSL|verifyServerCertificate)=true|serverSslCert=.*"))) {
      throw new IllegalArgumentException(
          "must ask for TLS with sslMode, and name a trust store if it needs one. The log"
              + " connection supports no other TLS options.");
    }
    this.options = options;
    this.mode =
        switch (option("sslMode").orElse(defaultMode).toLowerCase(Locale.ROOT).replace('_', '-')) {
          case "disable", "disabled" -> SSLMode.DISABLED;
          case "preferred" -> SSLMode.PREFERRED;
          case "trust", "required" -> SSLMode.REQUIRED;
          case "verify-ca" -> SSLMode.VERIFY_CA;
          case "verify-full", "verify-identity" -> SSLMode.VERIFY_IDENTITY;
          default ->
              throw new IllegalArgumentException(
                  "has an unknown sslMode. To verify the server, write VERIFY_IDENTITY for MySQL"
                      + " and verify-full for MariaDB.");
        };
  }

  /**
   * Returns the mode to give the binlog library. The library would verify the host name from a
   * reverse lookup, so it is told to verify only the CA, and {@link #secure} verifies the host.
   */
  SSLMode libraryMode() {
    return mode == SSLMode.VERIFY_IDENTITY ? SSLMode.VERIFY_CA : mode;
  }

  SSLSocket secure(Socket plain, String host) throws SocketException {
    try {
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(keyManagers(), trustManagers(), null);
      SSLSocket socket =
          (SSLSocket) context.getSocketFactory().createSocket(plain, host, plain.getPort(), true);
      if (mode == SSLMode.VERIFY_IDENTITY) {
        SSLParameters parameters = socket.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        socket.setSSLParameters(parameters);
      }
      return socket;
    } catch (GeneralSecurityException | IOException | IllegalArgumentException e) {
      throw new SocketException("TLS cannot be set up: " + e.getMessage());
    }
  }

  private KeyManager @Nullable [] keyManagers() throws GeneralSecurityException, IOException {
    Optional<String> file = option("clientCertificateKeyStoreUrl", "keyStore");
    if (file.isEmpty()) {
      return null;
    }
    char[] password = password("clientCertificateKeyStorePassword", "keyStorePassword");
    KeyManagerFactory factory =
        KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    factory.init(open(file.get(), password), password);
    return factory.getKeyManagers();
  }

  private TrustManager[] trustManagers() throws GeneralSecurityException, IOException {
    if (mode == SSLMode.PREFERRED || mode == SSLMode.REQUIRED) {
      return new TrustManager[] {new TrustAllManager()};
    }
    Optional<String> file = option("trustCertificateKeyStoreUrl", "trustStore");
    TrustManagerFactory factory =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    factory.init(
        file.isEmpty()
            ? null
            : open(file.get(), password("trustCertificateKeyStorePassword", "trustStorePassword")));
    return factory.getTrustManagers();
  }

  private static KeyStore open(String location, char @Nullable [] password)
      throws GeneralSecurityException, IOException {
    return KeyStore.getInstance(new File(location.replaceFirst("^file:", "")), password);
  }

  private char @Nullable [] password(String... names) {
    return option(names).map(String::toCharArray).orElse(null);
  }

  /**
   * Finds an option by any of its names, ignoring case. MariaDB's driver ignores case too, so a
   * spelling such as {@code sslmode} must not be missed.
   */
  private Optional<String> option(String... names) {
    return options.entrySet().stream()
        .filter(option -> Stream.of(names).anyMatch(option.getKey()::equalsIgnoreCase))
        .map(Map.Entry::getValue)
        .findFirst();
  }

  /**
   * Trusts any server. Used only in the modes in which the JDBC drivers also encrypt without
   * verifying.
   */
  private static final class TrustAllManager implements X509TrustManager {
    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type) {}

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type) {}

    @Override
    public X509Certificate[] getAcceptedIssuers() {
      return new X509Certificate[0];
    }
  }
}
