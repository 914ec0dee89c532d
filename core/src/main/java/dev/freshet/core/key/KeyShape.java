package dev.freshet.core.key;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/** The names and types of a key's parts, and the encoder for keys of that shape. */
public record KeyShape(List<String> names, List<KeyType> types) {
  /** The limit on the total size of a key's canonical parts, in UTF-8. */
  public static final int MAX_KEY_BYTES = 1024;

  /**
   * The text of a shape without parts. An empty text cannot be used: in a mark, it means that the
   * cache is not listed.
   */
  private static final String NO_PARTS = "()";

  /** Returns the shape of a key whose columns' types are not known. */
  public static KeyShape untyped(List<String> names) {
    return new KeyShape(names, Collections.nCopies(names.size(), KeyType.ANY));
  }

  /**
   * Reads what {@link #toString} wrote; empty if it is damaged or names a type of a later release.
   */
  public static Optional<KeyShape> parse(String text) {
    if (text.equals(NO_PARTS)) {
      return Optional.of(untyped(List.of()));
    }
    List<String> names = new ArrayList<>();
    List<KeyType> types = new ArrayList<>();
    try {
      for (String part : text.split(",", -1)) {
        int colon = part.indexOf(':');
        names.add(URLDecoder.decode(part.substring(0, colon), UTF_8));
        types.add(KeyType.valueOf(part.substring(colon + 1)));
      }
    } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
      return Optional.empty();
    }
    return Optional.of(new KeyShape(List.copyOf(names), List.copyOf(types)));
  }

  /**
   * Returns the canonical text of each part.
   *
   * @throws IllegalArgumentException if the values do not fit this shape, or the key is too long
   */
  public List<String> canonical(List<?> values) {
    return parts(values, KeyType::canonical);
  }

  /** Like {@link #canonical}, with each part as {@link KeyType#spelled} gives it. */
  public List<String> spelled(List<?> values) {
    return parts(values, KeyType::spelled);
  }

  private List<String> parts(List<?> values, BiFunction<KeyType, Object, String> text) {
    if (values.size() != types.size()) {
      throw new IllegalArgumentException(
          "expected a key of " + names + ", but got " + values.size() + " value(s)");
    }
    List<String> parts = new ArrayList<>(values.size());
    long bytes = 0;
    for (int i = 0; i < values.size(); i++) {
      String part;
      try {
        part = text.apply(types.get(i), values.get(i));
      } catch (IllegalArgumentException e) {
        throw new IllegalArgumentException(names.get(i) + ": " + e.getMessage(), e);
      }
      bytes += part.getBytes(UTF_8).length;
      parts.add(part);
    }
    if (bytes > MAX_KEY_BYTES) {
      throw new IllegalArgumentException(
          "the key has " + bytes + " bytes, and the limit is " + MAX_KEY_BYTES);
    }
    return parts;
  }

  /** Whether any part is {@linkplain KeyType#isCollated collated}. */
  public boolean isCollated() {
    for (KeyType type : types) {
      if (type.isCollated()) {
        return true;
      }
    }
    return false;
  }

  /** Returns the form that beats and marks carry, such as {@code album_id:INTEGER}. */
  @Override
  public String toString() {
    return names.isEmpty()
        ? NO_PARTS
        : IntStream.range(0, names.size())
            .mapToObj(i -> URLEncoder.encode(names.get(i), UTF_8) + ":" + types.get(i))
            .collect(joining(","));
  }
}
