package dev.freshet.simulation;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.collect.Lists;
import io.lettuce.core.codec.Base16;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.luaj.vm2.Globals;
import org.luaj.vm2.LuaTable;
import org.luaj.vm2.LuaValue;
import org.luaj.vm2.Varargs;
import org.luaj.vm2.lib.VarArgFunction;
import org.luaj.vm2.lib.jse.JsePlatform;

/**
 * Runs Freshet's real Lua scripts on a {@link SimulatedKeyspace}. An instance is reused by one
 * simulation after another.
 */
final class LuaInterpreter {
  private final Globals globals = JsePlatform.standardGlobals();
  private final Map<String, LuaValue> compiled = new HashMap<>();
  private SimulatedKeyspace data;

  LuaInterpreter() {
    globals.set("unpack", globals.get("table").get("unpack"));
    globals.set("redis", new LuaTable());
    globals
        .get("redis")
        .set("call", function(words -> data.run(Lists.transform(words, String::valueOf))));
    // Scripts use pcall only for keys of another type, which no simulation has.
    globals.get("redis").set("pcall", globals.get("redis").get("call"));
    // LuaJ's own string.format would print a large number as a float.
    globals
        .get("string")
        .set(
            "format",
            function(
                words ->
                    words
                        .get(0)
                        .toString()
                        .replace(".0f", "d")
                        .formatted(words.stream().skip(1).toArray())));
  }

  /**
   * Runs a loaded script. The arguments are those of EVAL after the script: the number of keys, the
   * keys, and the rest.
   */
  Object run(SimulatedKeyspace on, String sha, List<String> arguments) {
    int keys = Integer.parseInt(arguments.get(0));
    data = on;
    globals.set("KEYS", toLua(arguments.subList(1, 1 + keys)));
    globals.set("ARGV", toLua(arguments.subList(1 + keys, arguments.size())));
    return fromLua(compiled.get(sha).call());
  }

  /** Compiles a script, and returns the SHA-1 by which to run it. */
  String load(String source) {
    String sha = Base16.digest(source.getBytes(ISO_8859_1));
    compiled.computeIfAbsent(sha, same -> globals.load("--" + source));
    return sha;
  }

  private static LuaValue function(Function<List<Object>, Object> body) {
    return new VarArgFunction() {
      @Override
      public Varargs invoke(Varargs given) {
        return toLua(
            body.apply(
                IntStream.rangeClosed(1, given.narg())
                    .mapToObj(i -> fromLua(given.arg(i)))
                    .toList()));
      }
    };
  }

  private static LuaValue toLua(Object reply) {
    if (reply instanceof List<?> list) {
      return LuaValue.listOf(list.stream().map(LuaInterpreter::toLua).toArray(LuaValue[]::new));
    } else if (reply instanceof Long number) {
      return LuaValue.valueOf(number.doubleValue());
    }
    return reply == null ? LuaValue.FALSE : LuaValue.valueOf(reply.toString().getBytes(ISO_8859_1));
  }

  private static Object fromLua(LuaValue value) {
    return switch (value.type()) {
      case LuaValue.TNUMBER -> value.tolong();
      case LuaValue.TSTRING ->
          new String(
              value.checkstring().m_bytes,
              value.checkstring().m_offset,
              value.length(),
              ISO_8859_1);
      case LuaValue.TTABLE ->
          IntStream.rangeClosed(1, value.length()).mapToObj(i -> fromLua(value.get(i))).toList();
      default -> null;
    };
  }
}
