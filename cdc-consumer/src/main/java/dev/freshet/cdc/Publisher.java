package dev.freshet.cdc;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.freshet.core.mark.Listing;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.topics.Batches;
import dev.freshet.topics.Checkpoint;
import dev.freshet.topics.Envelope;
import dev.freshet.topics.Message;
import dev.freshet.topics.Stamp;
import dev.freshet.topics.Topics;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stamps and sends one run's records. Invalidations commute, so each batch goes whole to the next
 * partition in turn. So does a flush: no mark moves until every partition has passed it.
 */
final class Publisher {
  private static final Logger log = LoggerFactory.getLogger(Publisher.class);
  private static final byte[] CHECKPOINT_KEY = {0};

  private final Topics topics;
  private final Outlet outlet;

  /** The stamp of the last record sent to each partition. */
  private final List<Stamp> stamps = new ArrayList<>();

  /** A dependency without a key can flush at every change; its cause is logged once a minute. */
  private final Cache<Message.Flush, Boolean> logged =
      CacheBuilder.newBuilder().expireAfterWrite(Duration.ofMinutes(1)).maximumSize(10_000).build();

  private List<Stamp.Place> acknowledged = List.of();
  private int turn;

  Publisher(Topics topics, int partitions, Outlet outlet, Optional<Checkpoint> checkpoint) {
    this.outlet = outlet;
    this.topics = topics;
    List<Stamp.Place> resumed = checkpoint.map(Checkpoint::places).orElse(List.of());
    Stamp.Place start = new Stamp.Place(new SecureRandom().nextLong(), 0);

    for (int partition = 0; partition < partitions; partition++) {
      stamps.add(
          new Stamp(
              start, partition < resumed.size() ? resumed.get(partition) : Stamp.Place.NOWHERE));
    }
  }

  void send(Changes changes) {
    for (Message.Flush flush : changes.flushes()) {
      if (logged.asMap().putIfAbsent(flush, true) == null) {
        log.info(
            "Flushing {}: {}",
            flush.caches().stream().map(Fingerprint::cache).toList(),
            flush.cause());
      }
      sendInTurn(flush);
    }
    Batches.of(changes.entries())
        .forEach(entries -> sendInTurn(new Message.Invalidations(entries)));
  }

  /** Returns once Kafka holds everything sent so far, or throws. */
  void awaitAcknowledged() {
    outlet.awaitAcknowledged();
    acknowledged = stamps.stream().map(Stamp::own).toList();
  }

  void sendBeat(long time, Listing listing) {
    Message beat = new Message.Beat(time, stamps.size(), listing);
    for (int partition = 0; partition < stamps.size(); partition++) {
      sendTo(partition, beat);
    }
  }

  void sendCheckpoint(String beat, String server, Map<Fingerprint, String> catalogs) {
    byte[] value = new Checkpoint(beat, server, acknowledged, catalogs).encode();
    outlet.send(new ProducerRecord<>(topics.checkpoints().topic(), 0, CHECKPOINT_KEY, value));
  }

  private void sendInTurn(Message message) {
    turn = (turn + 1) % stamps.size();
    sendTo(turn, message);
  }

  private void sendTo(int partition, Message message) {
    Stamp stamp = stamps.get(partition).next();
    stamps.set(partition, stamp);
    outlet.send(new Envelope(stamp, message).toRecord(topics.invalidations(), partition));
  }
}
