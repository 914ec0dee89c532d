package dev.freshet.client.internal.key;

import dev.freshet.core.entry.EntryLocation;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.key.KeyType;
import java.util.List;
import java.util.stream.IntStream;

/** An application's key, encoded for one shape. */
public final class EncodedKey<K> {
  private final K given;
  private final List<String> scope;
  private final KeyShape shape;
  private final List<?> values;
  private final List<String> parts;
  private final EntryName name;
  private final EntryLocation place;

  EncodedKey(
      K given,
      List<String> scope,
      KeyShape shape,
      List<?> values,
      List<String> parts,
      EntryName name,
      EntryLocation place) {
    this.given = given;
    this.scope = scope;
    this.shape = shape;
    this.values = values;
    this.parts = parts;
    this.name = name;
    this.place = place;
  }

  public K given() {
    return given;
  }

  public KeyShape shape() {
    return shape;
  }

  /** The text of a part, as a query gets it. Those of {@code vary} follow those of the key. */
  public String part(int index) {
    return parts.get(index);
  }

  /** The type of a part: its column's or, if that is unknown, its Java value's. */
  public KeyType type(int index) {
    KeyType type = index < shape.types().size() ? shape.types().get(index) : KeyType.ANY;
    return type == KeyType.ANY ? KeyType.of(values.get(index)) : type;
  }

  public List<KeyType> types() {
    return IntStream.range(0, parts.size()).mapToObj(this::type).toList();
  }

  /** All of a key's variants have one name. */
  public EntryName name() {
    return name;
  }

  public byte[] redisKey() {
    return place.key();
  }

  public EntryLocation place() {
    return place;
  }

  /** Returns what keeps this variant of the key apart besides its parts, such as a tenant. */
  List<String> scope() {
    return scope;
  }
}
