package dev.freshet.cdc.database;

import static org.assertj.core.api.Assertions.assertThat;

import io.debezium.pipeline.DataChangeEvent;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;

class InboxTest {
  private final Inbox inbox = new Inbox();

  @Test
  void tooManyRecordsHoldTheNextBackUntilTheyAreTaken() throws Exception {
    List<DataChangeEvent> many =
        Stream.generate(() -> record(1)).limit(Inbox.MOST_RECORDS).toList();
    for (DataChangeEvent each : many) {
      inbox.put(each);
    }
    DataChangeEvent next = record(1);
    Future<?> held = heldBack(next);

    assertThat(inbox.take()).isEqualTo(many);
    held.get();
    assertThat(inbox.take()).containsExactly(next);
  }

  @Test
  void closingFreesAWriterThatTooManyBytesHeldBackAndGivesOutNothing() throws Exception {
    inbox.put(record((int) Inbox.MOST_BYTES));
    Future<?> held = heldBack(record(1));

    inbox.close();

    held.get();
    inbox.put(record(1));
    assertThat(inbox.take()).isEmpty();
  }

  private Future<?> heldBack(DataChangeEvent record) {
    FutureTask<Object> put =
        new FutureTask<>(
            () -> {
              inbox.put(record);
              return null;
            });
    Thread writer = new Thread(put);
    writer.start();
    while (writer.isAlive() && writer.getState() != Thread.State.WAITING) {
      Thread.onSpinWait();
    }
    assertThat(put).isNotDone();
    return put;
  }

  private static DataChangeEvent record(int bytes) {
    return new DataChangeEvent(
        new SourceRecord(Map.of(), Map.of(), "topic", Schema.BYTES_SCHEMA, new byte[0])) {
      @Override
      public long objectSize() {
        return bytes;
      }
    };
  }
}
