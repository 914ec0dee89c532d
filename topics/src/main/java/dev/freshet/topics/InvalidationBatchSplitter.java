package dev.freshet.topics;

import dev.freshet.core.key.EntryName;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** Splits a list of entry names into batches that each fit in one Kafka record. */
public final class InvalidationBatchSplitter {
  /** At three bytes for each character, this stays under Kafka's default limit of 1 MB. */
  private static final int MAX_CHARACTERS = 200_000;

  private InvalidationBatchSplitter() {}

  /** Returns the entries in order, in as few batches as possible; none if there are no entries. */
  public static List<List<EntryName>> of(Collection<EntryName> entries) {
    List<List<EntryName>> batches = new ArrayList<>();
    int room = 0;
    for (EntryName entry : entries) {
      if (entry.text().length() > room) {
        batches.add(new ArrayList<>());
        room = MAX_CHARACTERS;
      }
      batches.get(batches.size() - 1).add(entry);
      room -= entry.text().length();
    }
    return batches;
  }
}
