package dev.freshet.client;

import static java.util.Objects.requireNonNull;

import dev.freshet.client.internal.Errand;
import dev.freshet.core.entry.Place;
import dev.freshet.core.key.Collation;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Fingerprint;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Encodes one cache's keys, for the shape that its marks last told of. */
final class Keys<K> {
  private final String deployment;
  private final CacheSettings settings;
  private final List<String> arguments;
  private final Fingerprint fingerprint;
  private final Class<K> type;
  private final KeyParts<K> keyParts;
  private final boolean keysAreValues;
  private volatile @Nullable KeyShape learned;

  Keys(String deployment, CacheSettings settings, Class<K> type) {
    this.deployment = deployment;
    this.settings = settings;
    this.arguments = settings.arguments();
    this.fingerprint = settings.fingerprint();
    this.type = type;
    this.keyParts = new KeyParts<>(settings.name(), type);
    this.keysAreValues =
        type.isRecord()
            ? Stream.of(type.getRecordComponents()).allMatch(part -> isValue(part.getType()))
            : isValue(type);
    if (!settings.isByPrimaryKey()) {
      keyParts.requireFit(arguments);
    }
  }

  /**
   * Encodes a key as well as is possible before a mark has been read. One that the last shape
   * refuses is encoded without types, since that shape may be out of date; the mark then decides.
   */
  Key<K> guess(K key) {
    KeyShape shape = learned;
    try {
      return shape == null ? untyped(key) : encode(key, shape);
    } catch (IllegalArgumentException | SettingsException refused) {
      return untyped(key);
    }
  }

  /** Like {@link #guess}, for all of a key's variants: a list may end before those arguments. */
  Key<K> guessWhole(K key) {
    if (type == List.class
        && !settings.vary().isEmpty()
        && key instanceof List<?> parts
        && parts.size() == settings.key().size()) {
      return guess(type.cast(Stream.concat(parts.stream(), settings.vary().stream()).toList()));
    }
    return guess(key);
  }

  /** Returns the key as the mark wants it encoded, which is the same object if it already is. */
  Key<K> confirm(Key<K> key, Mark mark) {
    Mark.Coverage coverage = mark.coverage();
    if (coverage == null || coverage.shape().equals(key.shape())) {
      return key;
    }
    learned = coverage.shape();
    return encode(key.given(), coverage.shape());
  }

  /** Returns the names that a key goes by, before a mark has told its types and after. */
  List<EntryName> names(Key<K> key) {
    try {
      return List.of(key.name(), untyped(key.given()).name());
    } catch (IllegalArgumentException onlyWithTypes) {
      return List.of(key.name());
    }
  }

  K compose(KeyShape shape, List<String> parts) {
    return KeyComposer.compose(
        type,
        shape.names(),
        IntStream.range(0, Math.min(shape.names().size(), parts.size()))
            .mapToObj(
                i ->
                    shape.types().get(i).isCollated()
                        ? Collation.spellingOf(parts.get(i))
                        : parts.get(i))
            .toList());
  }

  boolean areErrands() {
    return Errand.class.isAssignableFrom(type);
  }

  Fingerprint fingerprint() {
    return fingerprint;
  }

  /** Returns what the near cache knows a key by: the key itself if possible, which is quickest. */
  Object nearName(K key) {
    return keysAreValues ? requireNonNull(key) : guess(key).place();
  }

  Object nearNameOf(Key<K> key) {
    return keysAreValues ? requireNonNull(key.given()) : key.place();
  }

  /**
   * Of the types that a key may have, arrays, lists and atomic numbers can change or lack equals.
   */
  private static boolean isValue(Class<?> type) {
    return type.isPrimitive() || Comparable.class.isAssignableFrom(type) || Variants.isLabel(type);
  }

  private Key<K> untyped(K key) {
    if (!settings.isByPrimaryKey()) {
      return encode(key, KeyShape.untyped(settings.key()));
    }
    // Not even the order of the primary key's columns is known. Two programs may list them
    // differently, so the name of an entry spells out which value is which.
    KeyShape shape = KeyShape.untyped(keyParts.ownNames(key));
    List<?> values = keyParts.values(key, shape.names());
    List<String> parts = shape.canonical(values);
    List<String> labelled =
        parts.size() == 1 ? parts : Stream.concat(shape.names().stream(), parts.stream()).toList();
    EntryName name = EntryName.of(fingerprint, labelled);
    return new Key<>(key, shape, values, parts, name, Place.of(name.redisKey(deployment)));
  }

  private Key<K> encode(K key, KeyShape shape) {
    List<String> scope = key instanceof Errand errand ? errand.scope() : List.of();
    if (settings.hasVariants() || shape.isCollated() || !scope.isEmpty()) {
      Variants.Split split =
          Variants.split(
              settings,
              shape,
              keyParts.values(key, settings.isByPrimaryKey() ? shape.names() : arguments));
      EntryName name = EntryName.of(fingerprint, split.key());
      List<String> variant =
          scope.isEmpty()
              ? split.variant()
              : Stream.concat(split.variant().stream(), scope.stream()).toList();
      Place place =
          Place.ofVariant(name.redisKey(deployment), variant, settings.tuning().maxVariants());
      return new Key<>(key, shape, split.values(), split.parts(), name, place);
    }
    List<?> values = keyParts.values(key, shape.names());
    List<String> parts = shape.canonical(values);
    EntryName name = EntryName.of(fingerprint, parts);
    return new Key<>(key, shape, values, parts, name, Place.of(name.redisKey(deployment)));
  }
}
