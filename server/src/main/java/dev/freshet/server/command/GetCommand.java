package dev.freshet.server.command;

import com.fasterxml.jackson.databind.util.RawValue;
import com.google.common.base.Preconditions;
import com.google.common.collect.ImmutableMap;
import dev.freshet.client.Freshet;
import dev.freshet.client.Read;
import dev.freshet.server.wiring.ServerSettings;
import dev.freshet.server.wiring.TypedCacheName;
import picocli.CommandLine.Command;

@Command(
    name = "get",
    description =
        "Reads through the client: the value or null on stdout, its source and as-of on stderr.")
final class GetCommand extends KeyCommand {
  @Override
  public Integer call() {
    ServerSettings settings = settings();
    TypedCacheName typed = TypedCacheName.of(settings.deployment(), cache);
    typed.requireKnown();
    Preconditions.checkArgument(
        !typed.settings().isObserved(),
        "Cache '%s' is observed, so its entries are served only to readers whose database sessions"
            + " match their loader's. `freshet explain %s KEY` shows whether a key is a hit.",
        cache,
        cache);
    Read<String> read;
    try (Freshet freshet = Freshet.connect(file())) {
      read = open(freshet, settings, /* loads= */ true).read(key);
    }
    String value = read.value().orElse("null");
    // An application's codec may write anything, so its value is given as a string.
    boolean isJson =
        read.value().isEmpty() || !settings.deployment().cache(cache).isLoadedByApplication();
    report(
        ImmutableMap.of(
            "value",
            isJson ? new RawValue(value) : value,
            "source",
            read.source(),
            "as_of",
            read.asOf().toString()),
        value);
    if (!json) {
      err().println("source " + read.source() + ", as of " + read.asOf());
    }
    return EXIT_OK;
  }
}
