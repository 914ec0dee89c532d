package dev.freshet.server.text;

import com.google.common.base.Throwables;
import dev.freshet.core.Exceptions;
import io.lettuce.core.RedisException;
import java.sql.SQLException;
import org.apache.kafka.common.KafkaException;

/** Says in one line which system failed, and how. */
public final class FailureMessages {
  private FailureMessages() {}

  /** Searches the chain of causes for a failure of the database, Kafka or Redis. */
  public static String describe(Throwable failure) {
    for (Throwable cause : Throwables.getCausalChain(failure)) {
      if (cause instanceof SQLException) {
        return "the database: " + String.valueOf(cause.getMessage()).lines().findFirst().orElse("");
      } else if (cause instanceof KafkaException) {
        return "Kafka: " + Exceptions.describe(cause);
      } else if (cause instanceof RedisException) {
        return "Redis: " + Exceptions.describe(cause);
      }
    }
    return Exceptions.describe(failure);
  }
}
