package dev.freshet.server.admin;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetSocketAddress;
import org.junit.jupiter.api.Test;

class AdminSettingsTest {
  @Test
  void awayFromLoopbackOnlyATokenAdmits() {
    InetSocketAddress everywhere = new InetSocketAddress(7070);

    assertThat(new AdminSettings(everywhere, null).allowsKeys("localhost:7070", null)).isFalse();
    assertThat(new AdminSettings(everywhere, null).allowsKeys("localhost:7070", "Bearer null"))
        .isFalse();
    assertThat(new AdminSettings(everywhere, "secret").allowsKeys("freshet:7070", "Bearer secret"))
        .isTrue();
  }
}
