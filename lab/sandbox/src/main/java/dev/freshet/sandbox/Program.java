package dev.freshet.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;

/** A server program: found on this machine, or installed on first use. */
enum Program {
  POSTGRES("postgres", "postgresql", "postgresql", "postgresql@17"),
  REDIS("redis-server", "redis-server", "redis-server", "redis");

  static final boolean AS_ROOT = System.getProperty("user.name").equals("root");

  private final String executable;
  private final String condaPackage;
  private final String debianPackage;
  private final String homebrewPackage;

  Program(String executable, String condaPackage, String debianPackage, String homebrewPackage) {
    this.executable = executable;
    this.condaPackage = condaPackage;
    this.debianPackage = debianPackage;
    this.homebrewPackage = homebrewPackage;
  }

  /** Returns the path of the server, or of a tool that is installed beside it. */
  synchronized String path(String tool) {
    if (find().isEmpty()) {
      install();
    }
    return find()
        .orElseThrow(() -> new IllegalStateException(executable + " is still missing"))
        .resolve(tool)
        .toString();
  }

  private Optional<Path> find() {
    Stream<Path> usual =
        Stream.of(
            condaPrefix().resolve("bin"),
            Path.of("/opt/homebrew/opt", homebrewPackage, "bin"),
            Path.of("/usr/local/opt", homebrewPackage, "bin"));
    return Stream.of(searchPath(), debianPostgresFolders(), usual)
        .flatMap(folders -> folders)
        .filter(folder -> Files.isExecutable(folder.resolve(executable)))
        .findFirst()
        .map(this::realFolder);
  }

  /** A link on the PATH may bring the server without its tools, so follow it. */
  private Path realFolder(Path folder) {
    try {
      return requireNonNull(folder.resolve(executable).toRealPath().getParent());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void install() {
    if (onPath("micromamba") && canRunFromCondaPrefix()) {
      String prefix = condaPrefix().toString();
      run(
          "micromamba",
          "create",
          "-qy",
          "-p",
          prefix,
          "--override-channels",
          "-c",
          "conda-forge",
          condaPackage);
    } else if (onPath("apt-get")) {
      String asRoot = AS_ROOT ? "env" : "sudo";
      run(asRoot, "apt-get", "-qq", "update");
      run(asRoot, "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "install", debianPackage);
    } else if (onPath("brew")) {
      run("brew", "install", homebrewPackage);
    } else {
      throw new IllegalStateException(
          executable
              + " is not on the PATH, and neither is micromamba, apt-get or brew. Install it, and"
              + " try again.");
    }
  }

  /** Under root, PostgreSQL runs as {@code nobody}, who cannot enter a private home folder. */
  private boolean canRunFromCondaPrefix() {
    if (this != POSTGRES || !AS_ROOT) {
      return true;
    }
    try {
      for (Path folder = condaPrefix(); folder != null; folder = folder.getParent()) {
        if (Files.exists(folder)
            && !Files.getPosixFilePermissions(folder)
                .contains(PosixFilePermission.OTHERS_EXECUTE)) {
          return false;
        }
      }
      return true;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void run(String... command) {
    System.err.println(executable + " is missing. Installing it: " + String.join(" ", command));
    try {
      Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
      process.getOutputStream().close();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      if (process.onExit().join().exitValue() != 0) {
        throw new IllegalStateException("Could not install " + executable + ":\n" + output);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Path condaPrefix() {
    return Path.of(System.getProperty("sandbox.programs", ".sandbox"), condaPackage)
        .toAbsolutePath();
  }

  private static boolean onPath(String name) {
    return searchPath().anyMatch(folder -> Files.isExecutable(folder.resolve(name)));
  }

  private static Stream<Path> searchPath() {
    return Arrays.stream(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
        .map(Path::of);
  }

  private static Stream<Path> debianPostgresFolders() {
    File[] versions = requireNonNullElse(new File("/usr/lib/postgresql").listFiles(), new File[0]);
    return Arrays.stream(versions)
        .sorted(Comparator.reverseOrder())
        .map(version -> version.toPath().resolve("bin"));
  }
}
