package dev.freshet.client.internal.key;

import dev.freshet.core.key.CollationFolder;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.key.KeyType;
import dev.freshet.core.settings.CacheSettings;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Currency;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * Splits a reader's arguments into the key that an invalidation names, and the variant within that
 * key.
 *
 * <p>What {@code lower()} does beyond ASCII depends on the database's locale. So all spellings of a
 * folded key that any locale might treat as equal share one name, and each spelling is a variant
 * with its own value. The same goes for a key under a {@link CollationFolder}.
 */
final class VariantSplitter {
  private VariantSplitter() {}

  /**
   * One reader's arguments, split into key and variant.
   *
   * @param values the arguments as given, but with labels (see {@link #isLabel}) as text
   * @param parts the text of each value, as it is bound to a query
   */
  record SplitKey(
      List<Object> values, List<String> parts, List<String> key, List<String> variant) {}

  /**
   * Whether this is a label: a type that no column has, but whose {@code toString} identifies a
   * value.
   */
  static boolean isLabel(Class<?> type) {
    return type == Locale.class || type == Currency.class || ZoneId.class.isAssignableFrom(type);
  }

  static SplitKey split(CacheSettings cache, KeyShape shape, List<?> arguments) {
    int keySize = shape.names().size();
    if (arguments.size() != keySize + cache.vary().size()) {
      throw new IllegalArgumentException(
          "expected a key of "
              + (cache.vary().isEmpty() ? shape.names() : cache.arguments())
              + ", but got "
              + arguments.size()
              + " value(s)");
    }
    List<Object> values = new ArrayList<>(arguments);
    values
        .subList(keySize, values.size())
        .replaceAll(each -> isLabel(each.getClass()) ? each.toString() : each);
    List<String> key = new ArrayList<>(shape.canonical(values.subList(0, keySize)));
    List<String> spelled =
        new ArrayList<>(shape.isCollated() ? shape.spelled(values.subList(0, keySize)) : key);
    for (int i = 0; i < keySize; i++) {
      if (cache.folded().contains(shape.names().get(i))
          && isText(shape.types().get(i), values.get(i))) {
        key.set(i, KeyType.FOLDED_TEXT.canonical(values.get(i)));
        spelled.set(i, lowerAscii(KeyType.TEXT.canonical(values.get(i))));
      }
    }
    List<String> varying =
        KeyShape.untyped(cache.vary()).canonical(values.subList(keySize, values.size()));
    List<String> variant = new ArrayList<>(varying);
    if (!spelled.equals(key)) {
      variant.addAll(KeyShape.untyped(shape.names()).canonical(spelled));
    }
    return new SplitKey(
        values, Stream.concat(spelled.stream(), varying.stream()).toList(), key, variant);
  }

  private static boolean isText(KeyType type, Object value) {
    return type == KeyType.FOLDED_TEXT
        || (type == KeyType.ANY && KeyType.of(value) == KeyType.TEXT);
  }

  private static String lowerAscii(String text) {
    StringBuilder lower = new StringBuilder(text.length());
    text.chars().forEach(c -> lower.append((char) (c < 0x80 ? Character.toLowerCase(c) : c)));
    return lower.toString();
  }
}
