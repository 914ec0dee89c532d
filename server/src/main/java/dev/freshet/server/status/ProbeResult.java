package dev.freshet.server.status;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A system's answer, or why the system did not answer. Exactly one of the two is non-null. */
record ProbeResult<T>(@Nullable T answer, @Nullable String failure) {

  static <T> ProbeResult<T> of(T answer) {
    return new ProbeResult<>(answer, null);
  }

  static <T> ProbeResult<T> failed(String failure) {
    return new ProbeResult<>(null, failure);
  }

  Optional<T> value() {
    return Optional.ofNullable(answer);
  }
}
