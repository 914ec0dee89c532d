package dev.freshet.server.watch;

import dev.freshet.core.key.EntryName;
import dev.freshet.core.ops.Audit;
import dev.freshet.topics.DeadLetter;
import java.util.List;
import java.util.Optional;

/** The part of the {@link Status} that shows keys, which are users' data. */
public record Keys(List<Hot> hot, List<Letter> deadLetters, List<String> stuck) {
  private static final int MOST_KEYS = 20;
  private static final int MOST_KEYS_OF_A_LETTER = 3;

  /** A hot or pinned key, with its reads a second. */
  public record Hot(String key, long rate, boolean pinned) {}

  /** A dead letter, with the first few of its keys. */
  public record Letter(long timeMs, String shard, String cause, int entries, List<String> keys) {}

  static Keys of(Observation seen) {
    Optional<RedisView> redis = seen.redis().value();
    return new Keys(
        redis.map(Keys::hot).orElse(List.of()),
        seen.kafka().value().stream()
            .flatMap(kafka -> kafka.oldest().stream())
            .map(Keys::letter)
            .toList(),
        redis.stream()
            .flatMap(view -> view.audits().values().stream())
            .filter(audit -> audit.count(Audit.Outcome.STUCK) > 0)
            .flatMap(audit -> audit.examples().stream())
            .limit(MOST_KEYS)
            .map(EntryName::label)
            .toList());
  }

  private static List<Hot> hot(RedisView redis) {
    return redis.hotKeys().entrySet().stream()
        .limit(MOST_KEYS)
        .map(
            key ->
                new Hot(key.getKey().label(), key.getValue(), redis.pins().contains(key.getKey())))
        .toList();
  }

  private static Letter letter(DeadLetter letter) {
    return new Letter(
        letter.time().toEpochMilli(),
        letter.shard(),
        letter.cause(),
        letter.entries().size(),
        letter.entries().stream().limit(MOST_KEYS_OF_A_LETTER).map(EntryName::label).toList());
  }
}
