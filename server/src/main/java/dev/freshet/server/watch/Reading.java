package dev.freshet.server.watch;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a system answered, or why it did not. Exactly one of the two is given. */
record Reading<T>(@Nullable T answer, @Nullable String failure) {

  static <T> Reading<T> of(T answer) {
    return new Reading<>(answer, null);
  }

  static <T> Reading<T> failed(String failure) {
    return new Reading<>(null, failure);
  }

  Optional<T> value() {
    return Optional.ofNullable(answer);
  }
}
