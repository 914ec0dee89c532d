package dev.freshet.demo;

import dev.freshet.sandbox.Postgres;
import java.nio.file.Path;
import java.util.List;

/** Loads a user's dump, and caches its tables as {@code freshet init} would. */
record OwnDump(Stage stage, Path dump) {
  private static final int MOST_ERRORS_SHOWN = 5;

  /** Returns commands that the user can try afterwards. */
  List<String> show() {
    System.out.println("Loading " + dump + " ...");
    Postgres.Loaded loaded = stage.postgres().load("demo", dump);
    if (!loaded.errors().isEmpty()) {
      System.out.println(loaded.errors().size() + " statement(s) failed and were skipped:");
      loaded.errors().stream()
          .limit(MOST_ERRORS_SHOWN)
          .forEach(error -> System.out.println("  " + error));
    }
    stage.freshet(
        "init",
        "--name",
        "demo",
        "--url",
        stage.postgres().database(loaded.database()).url(),
        "--user",
        Postgres.USER,
        "--kafka",
        stage.kafka().address(),
        "--redis",
        stage.redis().uri());
    stage.freshet("check");
    stage.startPipeline();
    stage.freshet("status");
    return List.of(
        stage.freshetCommand("get TABLE KEY"), stage.postgres().psqlCommand(loaded.database()));
  }
}
