package dev.freshet.server.command;

import com.google.common.collect.ImmutableMap;
import dev.freshet.client.Freshet;
import dev.freshet.server.wiring.ServerSettings;
import dev.freshet.server.wiring.TypedCacheName;
import picocli.CommandLine.Command;

@Command(name = "invalidate", description = "Drops one key's entry, with all its variants.")
final class InvalidateCommand extends KeyCommand {
  @Override
  public Integer call() {
    ServerSettings settings = settings();
    try (Freshet freshet = Freshet.connect(file())) {
      open(freshet, settings, /* loads= */ false).invalidate(key);
    }
    report(
        ImmutableMap.of("cache", cache, "key", key),
        "Invalidated " + cache + " " + String.join(" ", key));
    return exitStatus(TypedCacheName.of(settings.deployment(), cache), true);
  }
}
