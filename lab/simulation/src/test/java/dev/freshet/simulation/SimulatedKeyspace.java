package dev.freshet.simulation;

import com.google.common.collect.Lists;
import dev.freshet.core.TimeSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * A Redis server's data, with the commands that the simulated code uses. Each character of a string
 * stands for one byte. A reply is null, a string, a number or a list of replies.
 */
final class SimulatedKeyspace {
  private final Map<String, String> strings = new HashMap<>();
  private final Map<String, Map<String, String>> hashes = new HashMap<>();
  private final Map<String, Long> expiries = new HashMap<>();
  private final TimeSource time;
  private final Consumer<String> onChange;

  SimulatedKeyspace(TimeSource time, Consumer<String> onChange) {
    this.time = time;
    this.onChange = onChange;
  }

  SimulatedKeyspace copy() {
    SimulatedKeyspace copy = new SimulatedKeyspace(time, onChange);
    copy.strings.putAll(strings);
    hashes.forEach((key, fields) -> copy.hashes.put(key, new TreeMap<>(fields)));
    copy.expiries.putAll(expiries);
    return copy;
  }

  Object run(List<String> words) {
    String command = words.get(0);
    if (command.equals("TIME")) {
      return List.of("" + time.now() / 1_000, "" + time.now() % 1_000 * 1_000);
    }
    List<String> keys =
        words.subList(1, command.equals("MGET") || command.equals("UNLINK") ? words.size() : 2);
    keys.stream()
        .filter(key -> expiries.getOrDefault(key, Long.MAX_VALUE) <= time.now())
        .forEach(this::delete);
    List<String> rest = words.subList(2, words.size());
    return switch (command) {
      case "MGET" -> keys.stream().map(strings::get).toList();
      // The only set holds the pinned keys, and no simulation pins a key.
      case "SMEMBERS" -> List.of();
      case "UNLINK" -> keys.stream().mapToLong(this::delete).sum();
      default ->
          command.startsWith("H")
              ? onHash(command, keys.get(0), rest)
              : onString(command, keys.get(0), rest);
    };
  }

  private Object onString(String command, String key, List<String> rest) {
    String held = strings.getOrDefault(key, "");
    return switch (command) {
      case "GET" -> strings.get(key);
      case "GETRANGE" -> {
        int last = Integer.parseInt(rest.get(1));
        int end = last < 0 ? held.length() : Math.min(held.length(), last + 1);
        yield held.substring(Math.min(end, Integer.parseInt(rest.get(0))), end);
      }
      case "SETRANGE" -> {
        int from = Integer.parseInt(rest.get(0));
        yield set(
            key,
            held.substring(0, from) + rest.get(1) + held.substring(from + rest.get(1).length()),
            List.of("KEEPTTL"));
      }
      case "SET" -> set(key, rest.get(0), rest.subList(1, rest.size()));
      case "PTTL" -> expiries.get(key) - time.now();
      case "PEXPIRE" -> expire(key, time.now() + Long.parseLong(rest.get(0)), rest.contains("GT"));
      default -> throw new AssertionError("Not simulated: " + command);
    };
  }

  private Object onHash(String command, String key, List<String> rest) {
    Map<String, String> fields = hashes.computeIfAbsent(key, absent -> new TreeMap<>());
    return switch (command) {
      case "HGET" -> fields.get(rest.get(0));
      case "HMGET" -> rest.stream().map(fields::get).toList();
      case "HKEYS" -> List.copyOf(fields.keySet());
      case "HVALS" -> List.copyOf(fields.values());
      case "HGETALL" ->
          fields.entrySet().stream()
              .flatMap(each -> Stream.of(each.getKey(), each.getValue()))
              .toList();
      case "HDEL" -> fields.remove(rest.get(0)) == null ? 0L : 1L;
      case "HSET" -> {
        Lists.partition(rest, 2).forEach(pair -> fields.put(pair.get(0), pair.get(1)));
        yield 1L;
      }
      case "HINCRBY" ->
          Long.valueOf(
              fields.merge(
                  rest.get(0),
                  rest.get(1),
                  (old, more) -> "" + (Long.parseLong(old) + Long.parseLong(more))));
      default -> throw new AssertionError("Not simulated: " + command);
    };
  }

  private String set(String key, String value, List<String> options) {
    if (options.contains("NX") && strings.containsKey(key)) {
      return null;
    }
    strings.put(key, value);
    if (options.contains("PX")) {
      expiries.put(key, time.now() + Long.parseLong(options.get(options.indexOf("PX") + 1)));
    } else if (!options.contains("KEEPTTL")) {
      expiries.remove(key);
    }
    onChange.accept(key);
    return "OK";
  }

  private long expire(String key, long at, boolean onlyIfLater) {
    if (!strings.containsKey(key)
        || (onlyIfLater && at <= expiries.getOrDefault(key, Long.MAX_VALUE))) {
      return 0;
    }
    expiries.put(key, at);
    onChange.accept(key);
    return 1;
  }

  private long delete(String key) {
    expiries.remove(key);
    if (strings.remove(key) == null && hashes.remove(key) == null) {
      return 0;
    }
    onChange.accept(key);
    return 1;
  }
}
