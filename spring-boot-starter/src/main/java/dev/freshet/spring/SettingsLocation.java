package dev.freshet.spring;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URL;
import java.nio.file.Path;
import java.util.function.Function;
import org.springframework.core.io.Resource;
import org.springframework.core.io.ResourceLoader;
import org.springframework.util.ResourceUtils;

/** Finds the file that {@code freshet.settings} names, which is a path or a resource. */
record SettingsLocation(FreshetProperties properties, ResourceLoader resources) {
  <T> T open(Function<Path, T> path, Function<URL, T> resource) throws IOException {
    String location = properties.settings();
    if (!ResourceUtils.isUrl(location)) {
      return path.apply(Path.of(location));
    }
    Resource file = resources.getResource(location);
    if (!file.exists()) {
      throw new FileNotFoundException(
          "Freshet's settings are not at "
              + location
              + ". Put the file there, or set freshet.settings.");
    }
    return resource.apply(file.getURL());
  }
}
