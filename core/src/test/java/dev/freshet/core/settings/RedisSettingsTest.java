package dev.freshet.core.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RedisSettingsTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "u:SECRET#1",
        "u:SECRET?1",
        "u:SECRET/1",
        ":12#SECRET",
        "u:a@SECRET#1",
        "u:SECRET@1"
      })
  void aPasswordThatIsNotEncodedIsRefusedAndNotQuoted(String credentials) {
    assertThatThrownBy(() -> RedisSettings.parseUri("redis://" + credentials + "@127.0.0.1:6379"))
        .hasMessageContaining("percent-encoded")
        .hasMessageNotContaining("SECRET");
  }

  @Test
  void encodedPasswordsAndSentinelsAreRead() {
    assertThat(RedisSettings.parseUri("redis://u:a%23b@127.0.0.1:6379/2").getHost())
        .isEqualTo("127.0.0.1");
    assertThat(
            RedisSettings.parseUri("redis-sentinel://pw@127.0.0.1:1,127.0.0.1:2#main")
                .getSentinels())
        .hasSize(2);
  }
}
