package dev.freshet.faults;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** Faults of Freshet's roles, and of an application that holds a lease. */
final class ProcessFaults {
  private ProcessFaults() {}

  static List<Fault> all() {
    return Stream.of(
            onOne("cdc-consumer", Fault.Part.CDC_CONSUMER, (stage, random) -> stage.leader()),
            onOne(
                "invalidator",
                Fault.Part.INVALIDATOR,
                (stage, random) -> stage.invalidators.get(random.nextInt(2))),
            onOne(
                "detector-and-warmer",
                Fault.Part.HELPER,
                (stage, random) -> stage.helpers.get(random.nextInt(2))),
            List.of(
                new Fault(
                    "kill-lease-holder",
                    Set.of(Fault.Part.APPLICATION, Fault.Part.DATABASE),
                    (stage, random) -> killHolder(stage, random.nextInt(Board.APPLICATIONS))),
                new Fault(
                    "freeze-lease-holder",
                    Set.of(Fault.Part.APPLICATION, Fault.Part.DATABASE),
                    (stage, random) -> freezeHolder(stage, random.nextInt(Board.APPLICATIONS))),
                new Fault(
                    "rolling-restart",
                    EnumSet.allOf(Fault.Part.class),
                    (stage, random) -> restartInTurn(stage))))
        .flatMap(List::stream)
        .toList();
  }

  /** The process stays away until the other of its role has taken over. */
  private static List<Fault> onOne(
      String role, Fault.Part part, BiFunction<Stage, Random, Member> choice) {
    return List.of(
        new Fault(
            "kill-" + role,
            Set.of(part),
            (stage, random) -> {
              Member victim = choice.apply(stage, random);
              victim.process().kill();
              return victim::startAgain;
            }),
        new Fault(
            "freeze-" + role,
            Set.of(part),
            (stage, random) -> freeze(choice.apply(stage, random))));
  }

  /** Returns what wakes it. */
  static Runnable freeze(Member victim) {
    victim.process().signal("STOP");
    return () -> {
      Waiting.rest(Items.BOUND);
      victim.process().signal("CONT");
    };
  }

  private static Runnable killHolder(Stage stage, int application) {
    Member victim = stalled(stage, application);
    victim.process().kill();
    stage.board.set(Board.Cell.STALL, application, 0);
    return victim::startAgain;
  }

  /** It wakes with an old row in hand, after its lease has lapsed. */
  private static Runnable freezeHolder(Stage stage, int application) {
    Waiting.whileFrozen(
        List.of(stalled(stage, application).process()),
        () -> {
          stage.board.set(Board.Cell.STALL, application, 0);
          Waiting.rest(Waiting.HOLD);
        });
    return Fault.OVER;
  }

  private static Member stalled(Stage stage, int application) {
    stage.board.set(Board.Cell.STALLED_LOADS, application, 0);
    stage.board.set(Board.Cell.STALL, application, 1);
    Waiting.until(
        "a load stalls", () -> stage.board.get(Board.Cell.STALLED_LOADS, application) > 0);
    return stage.applications.get(application);
  }

  /** The standby goes first, so that one that has never led takes over. */
  private static Runnable restartInTurn(Stage stage) {
    Member leader = stage.leader();
    List<Member> leaderLast =
        stage.cdcConsumers.get(0).equals(leader)
            ? Lists.reverse(stage.cdcConsumers)
            : stage.cdcConsumers;
    for (Member member : Iterables.concat(leaderLast, stage.invalidators, stage.helpers)) {
      member.process().stop();
      // A JVM that starts would take the cores from the one that is taking over.
      Waiting.rest(Items.BOUND.multipliedBy(3).dividedBy(2));
      member.startAgain();
    }
    return Fault.OVER;
  }
}
