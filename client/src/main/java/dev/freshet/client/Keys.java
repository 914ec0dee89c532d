package dev.freshet.client;

import static java.util.Objects.requireNonNull;

import dev.freshet.core.key.EntryName;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Fingerprint;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Encodes one cache's keys, for the shape that its marks last told of. */
final class Keys<K> {
  private final String deployment;
  private final CacheSettings settings;
  private final Fingerprint fingerprint;
  private final Class<K> type;
  private final KeyParts<K> keyParts;
  private final boolean keysAreValues;
  private volatile @Nullable KeyShape learned;

  Keys(String deployment, CacheSettings settings, Class<K> type) {
    this.deployment = deployment;
    this.settings = settings;
    this.fingerprint = settings.fingerprint();
    this.type = type;
    this.keyParts = new KeyParts<>(settings.name(), type);
    this.keysAreValues =
        type.isRecord()
            ? Stream.of(type.getRecordComponents()).allMatch(part -> isValue(part.getType()))
            : isValue(type);
    if (!settings.key().isEmpty()) {
      keyParts.requireFit(settings.key());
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

  /** Returns the key as the mark wants it encoded, which is the same object if it already is. */
  Key<K> confirm(Key<K> key, Mark mark) {
    Mark.Coverage coverage = mark.coverage();
    if (coverage == null || coverage.shape().equals(key.shape())) {
      return key;
    }
    learned = coverage.shape();
    return encode(key.given(), coverage.shape());
  }

  K compose(KeyShape shape, List<String> parts) {
    return KeyComposer.compose(type, shape.names(), parts);
  }

  Fingerprint fingerprint() {
    return fingerprint;
  }

  /** Returns what the near cache knows a key by: the key itself if possible, which is quickest. */
  Object nearName(K key) {
    return keysAreValues ? requireNonNull(key) : guess(key).name();
  }

  Object nearNameOf(Key<K> key) {
    return keysAreValues ? requireNonNull(key.given()) : key.name();
  }

  /**
   * Of the types that a key may have, arrays, lists and atomic numbers can change or lack equals.
   */
  private static boolean isValue(Class<?> type) {
    return type.isPrimitive() || Comparable.class.isAssignableFrom(type);
  }

  private Key<K> untyped(K key) {
    if (!settings.key().isEmpty()) {
      return encode(key, KeyShape.untyped(settings.key()));
    }
    // Not even the order of the primary key's columns is known. Two programs may list them
    // differently, so the name of an entry spells out which value is which.
    KeyShape shape = KeyShape.untyped(keyParts.ownNames(key));
    List<?> values = keyParts.values(key, shape.names());
    List<String> parts = shape.canonical(values);
    List<String> labelled =
        parts.size() == 1 ? parts : Stream.concat(shape.names().stream(), parts.stream()).toList();
    return new Key<>(key, shape, values, parts, EntryName.of(fingerprint, labelled), deployment);
  }

  private Key<K> encode(K key, KeyShape shape) {
    List<?> values = keyParts.values(key, shape.names());
    List<String> parts = shape.canonical(values);
    return new Key<>(key, shape, values, parts, EntryName.of(fingerprint, parts), deployment);
  }
}
