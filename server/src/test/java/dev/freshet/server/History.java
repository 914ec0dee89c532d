package dev.freshet.server;

import com.google.common.collect.Sets;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Predicate;

/** The writers' own record of every state that each track has had. It knows nothing of marks. */
final class History {
  /** A track's album and version; null stands for no such row. */
  record State(int album, int version) {}

  /** A write, which is noted before it is committed. */
  static final class Write {
    private final State state;
    private volatile Instant returned = Instant.MAX;

    private Write(State state) {
      this.state = state;
    }

    Instant committed() {
      returned = Instant.now();
      return returned;
    }
  }

  private final Map<Integer, Deque<Write>> newestFirst = new ConcurrentHashMap<>();
  private final Map<Integer, Set<Integer>> everOnAlbum = new ConcurrentHashMap<>();

  /** Writes to one track must not overlap. */
  Write begin(int track, State state) {
    Write write = new Write(state);
    newestFirst.computeIfAbsent(track, added -> new ConcurrentLinkedDeque<>()).push(write);
    if (state != null) {
      everOnAlbum.computeIfAbsent(state.album(), added -> ConcurrentHashMap.newKeySet()).add(track);
    }
    return write;
  }

  State latest(int track) {
    return newestFirst.containsKey(track) ? newestFirst.get(track).peek().state : null;
  }

  /** Whether a track as read reflects every commit that had returned by the time given. */
  boolean trackReflects(int track, State read, Instant time) {
    return hadSince(track, time, state -> Objects.equals(state, read));
  }

  /** The same for an album: its tracks, and the absence of all others. */
  boolean albumReflects(int album, Map<Integer, State> read, Instant time) {
    return Sets.union(read.keySet(), everOnAlbum.getOrDefault(album, Set.of())).stream()
        .allMatch(
            track ->
                read.containsKey(track)
                    ? trackReflects(track, read.get(track), time)
                    : hadSince(track, time, state -> state == null || state.album() != album));
  }

  private boolean hadSince(int track, Instant time, Predicate<State> matches) {
    for (Write write : newestFirst.getOrDefault(track, new ArrayDeque<>())) {
      if (matches.test(write.state)) {
        return true;
      }
      if (write.returned.isBefore(time)) {
        return false;
      }
    }
    return matches.test(null);
  }
}
