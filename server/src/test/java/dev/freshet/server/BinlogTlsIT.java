package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Splitter;
import dev.freshet.cdc.mysql.binlog.BinlogConnection;
import dev.freshet.cdc.mysql.binlog.BinlogEventParser;
import dev.freshet.cdc.mysql.binlog.BinlogPosition;
import dev.freshet.cdc.mysql.binlog.BinlogTls;
import dev.freshet.client.FreshCache;
import dev.freshet.sandbox.DatabaseEngine;
import dev.freshet.sandbox.TestCertificates;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import javax.net.ssl.SSLHandshakeException;
import org.junit.jupiter.api.Test;

class BinlogTlsIT extends BinlogFixture {
  @Test
  void theLogConnectionVerifiesTheServerAsTheUrlAsks() throws Exception {
    TestCertificates files = SharedServers.SANDBOX.certificates();
    onOwnServer(
        "ssl-ca=" + files.authority(), "ssl-cert=" + files.certificate(), "ssl-key=" + files.key());
    deployment.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE);
    deployment.sql(
        "create user %1$s identified by 'secret' require x509; grant all on *.* to %1$s"
            .formatted(deployment.name));
    Path store = files.key().resolveSibling("store.p12");
    String options =
        (engine == DatabaseEngine.MYSQL
                ? "sslMode=VERIFY_IDENTITY&trustCertificateKeyStoreUrl=file:%s&trustCertificateKeyStorePassword=sandbox&clientCertificateKeyStoreUrl=file:%1$s&clientCertificateKeyStorePassword=sandbox"
                : "sslMode=verify-full&trustStore=%s&trustStorePassword=sandbox&keyStore=%1$s&keyStorePassword=sandbox")
            .formatted(store);
    String url = deployment.database().url();
    Path file = deployment.withDatabaseUser(deployment.name).settingsFile();
    Files.writeString(
        file, Files.readString(file).replace(url, url + "?password=secret&" + options));

    FreshCache<Integer, JsonNode> items = deployment.start().cache("item", Integer.class);
    Reads.awaitRedisHit(items, 1);
    executeAndAwaitCaughtUp("update item set name = 'new'");
    assertThat(Reads.name(items, 1)).isEqualTo("new");

    int port = URI.create(url.substring("jdbc:".length())).getPort();
    Map<String, String> given = Splitter.on('&').withKeyValueSeparator('=').split(options);
    assertThatThrownBy(() -> readBinlog("localhost", port, given))
        .as("the certificate has another name")
        .isInstanceOf(SSLHandshakeException.class);
    assertThatThrownBy(() -> readBinlog("127.0.0.1", port, Map.of("sslmode", "verify-ca")))
        .as("the JVM does not know the authority")
        .isInstanceOf(SSLHandshakeException.class);
  }

  private void readBinlog(String host, int port, Map<String, String> options) throws IOException {
    try (BinlogConnection connection =
        new BinlogConnection(
            host, port, deployment.name, "secret", new BinlogTls(options, "disable"))) {
      connection.read(new BinlogEventParser(new BinlogPosition("none", 4), Set.of(), null));
    }
  }
}
