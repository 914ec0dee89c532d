package dev.freshet.core.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.freshet.core.Failures;
import io.lettuce.core.RedisNoScriptException;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.codec.Base16;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;

/** A Lua script that works on one key. */
public final class Script {
  private final byte[] source;
  private final String sha;

  private Script(byte[] source) {
    this.source = source;
    this.sha = Base16.digest(source);
  }

  /** Loads a script that lies beside a class. */
  public static Script load(Class<?> owner, String file) {
    try (InputStream in = requireNonNull(owner.getResourceAsStream(file), file)) {
      return new Script(in.readAllBytes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Runs the script; an argument that is no {@code byte[]} is sent as text. A server that lacks the
   * script gets it on a second try, which runs after commands sent in between.
   */
  public <T> CompletableFuture<T> run(
      Link link, ScriptOutputType type, byte[] key, Object... arguments) {
    byte[][] keys = {key};
    byte[][] values =
        Arrays.stream(arguments)
            .map(each -> each instanceof byte[] bytes ? bytes : each.toString().getBytes(UTF_8))
            .toArray(byte[][]::new);
    return link.<T>call(redis -> redis.evalsha(sha, type, keys, values))
        .exceptionallyCompose(
            failure ->
                Failures.unwrap(failure) instanceof RedisNoScriptException
                    ? link.call(redis -> redis.eval(source, type, keys, values))
                    : failedFuture(failure));
  }
}
