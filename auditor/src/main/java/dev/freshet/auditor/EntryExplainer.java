package dev.freshet.auditor;

import dev.freshet.client.internal.EntryJudge;
import dev.freshet.core.entry.CacheEntry;
import dev.freshet.core.entry.StoredEntryAndLease;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.sql.CapturedOrigin;
import dev.freshet.core.watch.CatalogStore;
import dev.freshet.core.watch.StampList;
import dev.freshet.core.watch.StampStore;
import dev.freshet.core.watch.Tag;
import dev.freshet.core.watch.WatchCatalog;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Looks at one key's entries for {@code freshet explain}, and changes nothing. It judges them as a
 * reader in mode {@code on} would (rules 7, 10 and 11), except that it has no database connection
 * whose origin it could compare. Its methods block, and throw if a shard that they need fails.
 */
public final class EntryExplainer {
  /** The limit on the variants that are read for one key. */
  public static final int MAX_VARIANTS = 20;

  private final String deployment;
  private final ShardRouter shards;
  private final CacheSettings cache;
  private final EntryJudge judge;

  /** A stamp's state, and the mark of its shard. */
  private record StampState(Tag tag, boolean holds, Mark mark) {}

  /** Does not connect to Redis. */
  public EntryExplainer(String deployment, ShardRouter shards, CacheSettings cache) {
    this.deployment = deployment;
    this.shards = shards;
    this.cache = cache;
    this.judge = new EntryJudge(deployment, cache);
  }

  /** Reads the key's entry, or its variants, and their stamps. */
  public EntryExplanation.ExplainedKey explain(EntryJudge.ShapedName key) {
    byte[] redisKey = key.name().redisKey(deployment);
    ShardConnection connection = shards.connectionFor(redisKey).join();
    Mark mark = Mark.read(connection, cache.listedAs()).join();
    List<byte[]> fields =
        connection.call(redis -> redis.type(redisKey)).join().equals("hash")
            ? connection.call(redis -> redis.hkeys(redisKey)).join()
            : List.of();
    List<StoredEntryAndLease> stored =
        (fields.isEmpty()
                ? Stream.of(connection.get(redisKey))
                : fields.stream()
                    .sorted(Arrays::compare)
                    .limit(MAX_VARIANTS)
                    .map(field -> connection.call(redis -> redis.hget(redisKey, field))))
            .map(reply -> StoredEntryAndLease.of(reply.join()))
            .toList();
    Optional<WatchCatalog> catalog =
        Optional.ofNullable(CatalogStore.read(connection).join()).flatMap(WatchCatalog::decode);
    return new EntryExplanation.ExplainedKey(
        key.name().label(),
        fields.size(),
        stored.stream().anyMatch(StoredEntryAndLease::isLeased),
        stored.stream()
            .map(StoredEntryAndLease::entry)
            .filter(Objects::nonNull)
            .map(entry -> explainEntry(entry, key.shape(), mark, catalog))
            .toList());
  }

  private EntryExplanation explainEntry(
      CacheEntry entry, KeyShape shape, Mark mark, Optional<WatchCatalog> catalog) {
    CacheEntry.Header header = entry.header();
    List<StampState> stamps = readStamps(entry.stamps());
    Tag ownTag = Tag.ofCache(cache.name());
    List<EntryExplanation.TableStamps> tables =
        byTable(stamps.stream().filter(stamp -> !stamp.tag().equals(ownTag)).toList(), catalog);
    long now = System.currentTimeMillis();

    boolean vouched =
        !mark.isUnvouched(header.generation()) && header.generation() != Mark.NO_GENERATION;

    Set<String> reasons = new LinkedHashSet<>();
    if (mark.origin().equals(CapturedOrigin.PER_SESSION.text())) {
      reasons.add("the cache's rows differ from one database session to the next");
    } else if (judge.isFlushed(header, shape, mark)
        || stamps.stream().anyMatch(stamp -> stamp.tag().equals(ownTag) && !stamp.holds())) {
      reasons.add("the cache has been flushed");
    }
    if (header.expiresAt() < now - cache.tuning().clockSkew().toMillis()) {
      reasons.add("it has expired");
    }
    tables.stream()
        .filter(table -> !table.holds())
        .map(table -> Objects.requireNonNullElse(table.table(), "a table"))
        .forEach(table -> reasons.add("a stamp of " + table + " no longer holds"));
    if (catalog.filter(current -> !entry.stamps().agreesWith(current)).isPresent()) {
      reasons.add("a table, view or function that its load named has been redefined");
    }
    List<Mark> stampMarks = stamps.stream().map(StampState::mark).toList();
    if (reasons.isEmpty() && !judge.isWithinBound(header, shape, mark, stampMarks)) {
      reasons.add(
          vouched
              ? "the pipeline is further behind than max-staleness allows"
              : "it is unvouched and older than max-staleness");
    }
    return new EntryExplanation(
        reasons.isEmpty(), vouched, header.loadedAt(), List.copyOf(reasons), tables);
  }

  private List<StampState> readStamps(StampList stamps) {
    List<CompletableFuture<StampState>> replies =
        IntStream.range(0, stamps.size())
            .mapToObj(i -> readStamp(stamps.tag(i), stamps.token(i)))
            .toList();
    return replies.stream().map(CompletableFuture::join).toList();
  }

  /** Reads the mark of the stamp's shard first (rule 4). */
  private CompletableFuture<StampState> readStamp(Tag tag, long token) {
    byte[] key = tag.stampName().redisKey(deployment);
    return shards.ask(
        key,
        connection ->
            Mark.read(connection, Fingerprint.STAMPS)
                .thenCombine(
                    StampStore.read(connection, key),
                    (mark, value) ->
                        new StampState(tag, StampStore.holds(mark, value, token), mark)));
  }

  /** Groups each wide stamp with the row stamps that follow it. */
  private static List<EntryExplanation.TableStamps> byTable(
      List<StampState> stamps, Optional<WatchCatalog> catalog) {
    List<EntryExplanation.TableStamps> tables = new ArrayList<>();
    int next = 0;
    while (next < stamps.size()) {
      StampState whole = stamps.get(next);
      List<StampState> rows =
          stamps.subList(next + 1, stamps.size()).stream()
              .takeWhile(stamp -> !stamp.tag().isWide())
              .toList();
      Optional<WatchCatalog.TaggedRows> meaning = catalog.flatMap(all -> all.describe(whole.tag()));
      tables.add(
          new EntryExplanation.TableStamps(
              meaning.map(each -> TerminalText.of(each.table().toString())).orElse(null),
              meaning
                  .map(each -> TerminalText.of(each.column()))
                  .filter(column -> !column.isEmpty())
                  .orElse(null),
              whole.holds(),
              rows.size(),
              (int) rows.stream().filter(stamp -> !stamp.holds()).count()));
      next += 1 + rows.size();
    }
    return tables;
  }
}
