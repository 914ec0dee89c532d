package dev.freshet.faults;

import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * One way for things to go wrong.
 *
 * @param parts what it needs to itself; faults that share none may overlap
 */
record Fault(String name, Set<Part> parts, Strike strike) {
  /** For a fault that leaves nothing to repair. */
  static final Runnable OVER = () -> {};

  enum Part {
    DATABASE,
    KAFKA,
    REDIS,
    CDC_CONSUMER,
    INVALIDATOR,
    HELPER,
    APPLICATION
  }

  interface Strike {
    /**
     * Returns once Freshet has what it needs to recover.
     *
     * @return what puts the rest back, after Freshet has recovered
     */
    Runnable run(FaultEnvironment environment, Random random);
  }

  /** A fault that needs no repair. */
  static Fault passing(String name, Part part, BiConsumer<FaultEnvironment, Random> strike) {
    return new Fault(
        name,
        Set.of(part),
        (environment, random) -> {
          strike.accept(environment, random);
          return OVER;
        });
  }

  static List<Fault> all(ReplicatedRedis.Layout layout) {
    return Stream.of(
            ProcessFaults.all(),
            RedisFaults.all(layout),
            KafkaFaults.all(),
            DatabaseFaults.all(),
            ClockFaults.all())
        .flatMap(List::stream)
        .toList();
  }

  boolean canOverlap() {
    return !parts.equals(EnumSet.allOf(Part.class));
  }

  /** Whether it starts a process of Freshet or of an application afresh, which a soak must not. */
  boolean replacesAProcess() {
    return name.startsWith("kill-") || name.equals("rolling-restart");
  }
}
