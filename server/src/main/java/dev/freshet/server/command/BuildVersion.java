package dev.freshet.server.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Resources;
import java.io.IOException;
import picocli.CommandLine;

/** The version of the build. */
final class BuildVersion implements CommandLine.IVersionProvider {
  @Override
  public String[] getVersion() throws IOException {
    return new String[] {
      "freshet "
          + Resources.toString(Resources.getResource(BuildVersion.class, "version.txt"), UTF_8)
              .strip()
    };
  }
}
