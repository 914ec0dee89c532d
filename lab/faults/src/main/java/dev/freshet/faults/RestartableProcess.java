package dev.freshet.faults;

import static java.util.stream.Collectors.joining;

import dev.freshet.sandbox.ChildProcess;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;

/** One process of the deployment or of an application, which can be started again. */
final class RestartableProcess {
  private final String name;
  private final Supplier<ChildProcess> launch;
  private final List<ChildProcess> runs = new CopyOnWriteArrayList<>();

  /** Starts the process, without waiting until it is ready. */
  RestartableProcess(String name, Supplier<ChildProcess> launch) {
    this.name = name;
    this.launch = launch;
    runs.add(launch.get());
  }

  String name() {
    return name;
  }

  ChildProcess process() {
    return runs.get(runs.size() - 1);
  }

  void awaitReady() {
    process().awaitUntil(() -> process().output().contains("Ready"));
  }

  void startAgain() {
    runs.add(launch.get());
    awaitReady();
  }

  /** Returns whether this cdc-consumer is the leader, according to its log. */
  boolean isLeader() {
    String log = process().output();
    return log.startsWith(
        "leads", log.lastIndexOf("This cdc-consumer ") + "This cdc-consumer ".length());
  }

  String log() {
    return runs.stream().map(ChildProcess::output).collect(joining("\n"));
  }
}
