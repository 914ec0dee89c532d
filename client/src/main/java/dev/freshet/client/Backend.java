package dev.freshet.client;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.core.Time;
import dev.freshet.core.entry.Chunks;
import dev.freshet.core.entry.Place;
import dev.freshet.core.redis.Shards;
import dev.freshet.core.settings.Deployment;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One client's way to Redis, which all its caches share. */
final class Backend implements AutoCloseable {
  private final Deployment deployment;
  private final Outage outage;
  private final GuardedShards shards;
  private final Workers workers = new Workers("background");
  private final Chunks chunks;
  private final Reporter reporter;
  private final ReferenceClock reference;
  private final CheckIn checkIn;

  Backend(Deployment deployment, Shards unguarded, Outage outage, Time time) {
    this.deployment = deployment;
    this.outage = outage;
    this.shards = new GuardedShards(unguarded, outage);
    this.chunks = new Chunks(shards, workers);
    this.reporter = new Reporter(deployment.name(), unguarded, workers, time);
    this.reference = new ReferenceClock(time);
    this.checkIn = new CheckIn(unguarded, reference, workers, time);
  }

  Deployment deployment() {
    return deployment;
  }

  Duration timeout() {
    return deployment.redis().timeout();
  }

  Outage outage() {
    return outage;
  }

  GuardedShards shards() {
    return shards;
  }

  Chunks chunks() {
    return chunks;
  }

  Reporter reporter() {
    return reporter;
  }

  ReferenceClock reference() {
    return reference;
  }

  CheckIn checkIn() {
    return checkIn;
  }

  /** Fetches any chunks that a hit lists; empty if there is no hit, or they are not all there. */
  CompletableFuture<Optional<Answer>> whole(Place place, @Nullable Answer hit) {
    if (hit == null || !hit.entry().isManifest()) {
      return completedFuture(Optional.ofNullable(hit));
    }
    return chunks
        .join(place.stem(), hit.entry())
        .exceptionally(reported -> Optional.empty())
        .thenApply(
            whole -> whole.map(entry -> Answer.fromRedis(entry, hit.asOf(), hit.reservation())));
  }

  @Override
  public void close() {
    reporter.close();
    checkIn.close();
    shards.close();
    workers.close();
  }
}
