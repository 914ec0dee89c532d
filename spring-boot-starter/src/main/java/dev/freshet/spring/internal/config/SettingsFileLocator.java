package dev.freshet.spring.internal.config;

import dev.freshet.spring.FreshetProperties;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URL;
import java.nio.file.Path;
import java.util.function.Function;
import org.springframework.core.io.Resource;
import org.springframework.core.io.ResourceLoader;
import org.springframework.util.ResourceUtils;

/** Finds the file that {@code freshet.settings} names, which is a path or a resource. */
public record SettingsFileLocator(FreshetProperties properties, ResourceLoader resources) {
  public <T> T open(Function<Path, T> path, Function<URL, T> resource) throws IOException {
    String location = properties.settings();
    if (!ResourceUtils.isUrl(location)) {
      return path.apply(Path.of(location));
    }
    Resource file = resources.getResource(location);
    if (!file.exists()) {
      throw new FileNotFoundException(
          "Freshet's settings are not at "
              + location
              + ". Put the file there, or set freshet.settings. To run without Freshet, set"
              + " freshet.enabled=false.");
    }
    return resource.apply(file.getURL());
  }
}
