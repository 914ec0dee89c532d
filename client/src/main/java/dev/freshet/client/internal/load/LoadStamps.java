package dev.freshet.client.internal.load;

import static java.util.Objects.requireNonNull;

import dev.freshet.client.internal.stamp.StampTaker;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.watch.StampList;
import dev.freshet.core.watch.Tag;
import dev.freshet.core.watch.WatchCatalog;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The stamps of one load (rule 10), and the order in which they were taken. Only the loading thread
 * uses it.
 *
 * <p>In a transaction with one snapshot, a stamp counts only if it was taken before the snapshot
 * began. So such a load first takes the stamps that the key's earlier entry lists, in case it needs
 * them again.
 */
final class LoadStamps {
  private final StampTaker taker;
  private final Map<Tag, TakenStamp> taken = new HashMap<>();

  /** The tags that the load depends on: each wide tag, with the row tags that followed it. */
  private final Map<Tag, Set<Tag>> needed = new LinkedHashMap<>();

  private int rowTags;
  private boolean failed;

  /** {@code position} is the number of stamps that the load had taken before this one. */
  private record TakenStamp(long token, int position) {}

  LoadStamps(StampTaker taker) {
    this.taker = taker;
  }

  /** Returns how many stamps have been taken so far. */
  int position() {
    return taken.size();
  }

  int rowTags() {
    return rowTags;
  }

  /** Whether the load lacks a stamp, because Redis failed or the load has too many. */
  boolean hasFailed() {
    return failed;
  }

  /**
   * Takes those stamps that the load does not have yet. After a failure, Redis is not asked again.
   */
  void take(List<Tag> tags) {
    List<Tag> missing = tags.stream().filter(tag -> !taken.containsKey(tag)).distinct().toList();
    if (failed || missing.isEmpty()) {
      return;
    }
    List<Long> tokens = taker.take(missing).orElse(List.of());
    failed = tokens.isEmpty();
    for (int i = 0; i < tokens.size(); i++) {
      taken.put(missing.get(i), new TakenStamp(tokens.get(i), taken.size()));
    }
  }

  /**
   * Takes the stamps, and makes the entry depend on them. Each row tag follows its column's tag.
   */
  void require(List<Tag> tags) {
    failed |= needed.size() + rowTags + tags.size() > StampList.MAX_ITEMS;
    take(tags);
    if (failed) {
      return;
    }
    Set<Tag> rows = new HashSet<>();
    for (Tag tag : tags) {
      if (tag.isWide()) {
        rows = needed.computeIfAbsent(tag, same -> new LinkedHashSet<>());
      } else if (rows.add(tag)) {
        rowTags++;
      }
    }
  }

  /** Whether all these stamps had been taken when {@link #position} gave this number. */
  boolean wereTakenBefore(List<Tag> tags, int position) {
    return tags.stream()
        .map(taken::get)
        .allMatch(stamp -> stamp == null || stamp.position() < position);
  }

  /** Returns the token of each stamp that the entry depends on, in the order to store them. */
  Map<Tag, Long> tokens() {
    Map<Tag, Long> tokens = new LinkedHashMap<>();
    needed.forEach(
        (wide, rows) ->
            Stream.concat(Stream.of(wide), rows.stream())
                .forEach(tag -> tokens.put(tag, requireNonNull(taken.get(tag)).token())));
    return tokens;
  }

  /**
   * Returns the tables whose changes have invalidated an earlier entry, as far as this load has
   * taken the same stamps. A flush changes the cache's own stamp too, and counts against no table.
   */
  Set<TableName> tablesThatInvalidated(StampList earlier, WatchCatalog catalog) {
    Set<TableName> tables = new HashSet<>();
    Optional<WatchCatalog.TaggedRows> rows = Optional.empty();
    for (int i = 0; i < earlier.size(); i++) {
      Tag tag = earlier.tag(i);
      rows = tag.isWide() ? catalog.describe(tag) : rows;
      TakenStamp now = taken.get(tag);
      if (now != null && now.token() != earlier.token(i)) {
        if (rows.isEmpty()) {
          return Set.of();
        }
        tables.add(rows.get().table());
      }
    }
    return tables;
  }
}
