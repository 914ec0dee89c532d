package dev.freshet.auditor;

import com.google.common.primitives.Longs;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.settings.CacheSettings;
import java.util.List;
import java.util.stream.Stream;

/**
 * One entry to compare.
 *
 * @param arguments what a reader would give: the key's parts, and then those of {@code vary}
 * @param varying how many of them are of {@code vary}
 */
record AuditedEntry(EntryName name, List<String> arguments, int varying) {

  /** Takes the field of a variant, which is empty where there are none. */
  static AuditedEntry of(CacheSettings cache, EntryName name, String field) {
    List<String> variant = EntryName.split(field);
    int varying = Math.min(variant.size(), cache.vary().size());
    List<String> spelling = variant.subList(varying, variant.size());
    boolean hasKey = cache.isByPrimaryKey() || !cache.key().isEmpty();
    List<String> key = !hasKey ? List.of() : spelling.isEmpty() ? name.parts() : spelling;
    return new AuditedEntry(
        name, Stream.concat(key.stream(), variant.stream().limit(varying)).toList(), varying);
  }

  /**
   * Returns the arguments with those of {@code vary} as the numbers and truth values that they look
   * like. An entry does not tell whether its reader gave those or text, and a query may take them
   * differently.
   */
  List<?> typedArguments() {
    int keySize = arguments.size() - varying;
    return Stream.concat(
            arguments.stream().limit(keySize),
            arguments.stream().skip(keySize).map(AuditedEntry::typed))
        .toList();
  }

  private static Object typed(String text) {
    Long number = Longs.tryParse(text);
    Object value = number != null ? number : Boolean.valueOf(text);
    return value.toString().equals(text) ? value : text;
  }

  String cache() {
    return name.fingerprint().cache();
  }
}
