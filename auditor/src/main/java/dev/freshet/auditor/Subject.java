package dev.freshet.auditor;

import dev.freshet.core.key.EntryName;
import dev.freshet.core.settings.CacheSettings;
import java.util.List;
import java.util.stream.Stream;

/**
 * One entry to compare.
 *
 * @param arguments what a reader would give: the key's parts, and then those of {@code vary}
 */
record Subject(EntryName name, List<String> arguments) {

  /** Takes the field of a variant, which is empty where there are none. */
  static Subject of(CacheSettings cache, EntryName name, String field) {
    List<String> variant = EntryName.split(field);
    int varying = Math.min(variant.size(), cache.vary().size());
    List<String> spelling = variant.subList(varying, variant.size());
    boolean hasKey = cache.isByPrimaryKey() || !cache.key().isEmpty();
    List<String> key = !hasKey ? List.of() : spelling.isEmpty() ? name.parts() : spelling;
    return new Subject(name, Stream.concat(key.stream(), variant.stream().limit(varying)).toList());
  }

  String cache() {
    return name.fingerprint().cache();
  }
}
