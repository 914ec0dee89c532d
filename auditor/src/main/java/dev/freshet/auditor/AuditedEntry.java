package dev.freshet.auditor;

import com.google.common.primitives.Longs;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.settings.CacheSettings;
import java.util.List;
import java.util.stream.Stream;

/**
 * One entry to compare with the database.
 *
 * @param arguments what a reader would pass: the key's parts, followed by the values of {@code
 *     vary}
 * @param varyCount how many of the arguments are values of {@code vary}
 */
record AuditedEntry(EntryName name, List<String> arguments, int varyCount) {

  /**
   * {@code field} is the variant's field in the Redis hash, or empty if the entry has no variants.
   */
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
   * Returns the arguments, with each {@code vary} value converted to the number or boolean that it
   * looks like. An entry does not record whether its reader passed such a value or text, and a
   * query may treat the two differently.
   */
  List<?> typedArguments() {
    int keySize = arguments.size() - varyCount;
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
