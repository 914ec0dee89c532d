package dev.freshet.demo;

import java.util.List;

/** What the demo plays. */
interface DemoScript {
  /** Returns commands that the user can try afterwards. */
  List<String> show() throws Exception;

  /** Starts whatever goes on after the show; closing the result ends that. */
  default AutoCloseable carryOn() {
    return () -> {};
  }
}
