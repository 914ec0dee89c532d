package dev.freshet.cdc.database;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class LogRecordQueueTest {
  private final LogRecordQueue<Long> inbox = new LogRecordQueue<>(size -> size);

  @Test
  void tooManyRecordsHoldTheNextBackUntilTheyAreTaken() throws Exception {
    List<Long> many = LongStream.range(0, LogRecordQueue.MAX_RECORDS).boxed().toList();
    for (Long each : many) {
      inbox.put(each);
    }
    Long next = 1L;
    Future<?> held = heldBack(next);
    assertThat(inbox.offer(2L)).isFalse();

    assertThat(inbox.take()).isEqualTo(many);
    held.get();
    assertThat(inbox.take()).containsExactly(next);
  }

  @Test
  void closingFreesAWriterThatTooManyBytesHeldBackAndGivesOutNothing() throws Exception {
    inbox.put(LogRecordQueue.MAX_BYTES);
    Future<?> held = heldBack(1L);

    inbox.close();

    held.get();
    inbox.put(1L);
    assertThat(inbox.take()).isEmpty();
  }

  private Future<?> heldBack(Long record) {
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
}
