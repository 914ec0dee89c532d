package dev.freshet.server;

import dev.freshet.client.Freshet;
import dev.freshet.client.Read;
import picocli.CommandLine.Command;

@Command(
    name = "get",
    description =
        "Reads through the client: the value or null on stdout, its source and as-of on stderr.")
final class GetCommand extends KeyCommand {
  @Override
  public Integer call() {
    Setup setup = setup();
    try (Freshet freshet = Freshet.connect(file())) {
      Read<String> read = open(freshet, setup, /* loads= */ true).read(key);
      out().println(read.value().orElse("null"));
      err()
          .println(
              json
                  ? "{\"source\":\"" + read.source() + "\",\"as_of\":\"" + read.asOf() + "\"}"
                  : "source " + read.source() + ", as of " + read.asOf());
      return FINE;
    }
  }
}
