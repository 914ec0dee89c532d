package dev.freshet.core.settings;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VariableReferencesTest {
  private final VariableReferences references =
      new VariableReferences(
          Map.of("HOST", "db", "APP_REDISURL", "from-variable", "app.port", "$1")::get);

  @ParameterizedTest
  @CsvSource({
    "${HOST}:${app.port}, db:$1",
    "${app.redis-url}, from-variable",
    "${HOST:other} ${PORT:5432} ${PORT:-6379} [${PORT:}], db 5432 6379 []",
    "$${HOST} $${app.port:1}, ${HOST} ${app.port:1}"
  })
  void bothStylesAreResolved(String text, String resolved) {
    assertThat(references.resolve(text, /* forKafka= */ false)).isEqualTo(resolved);
  }

  @Test
  void aKafkaProvidersReferenceIsLeftToKafka() {
    assertThat(references.resolve("${HOST} ${file:/run/secrets:password}", /* forKafka= */ true))
        .isEqualTo("db ${file:/run/secrets:password}");
  }
}
