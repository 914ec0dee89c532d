package dev.freshet.cdc.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.collect.Maps;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import org.apache.kafka.connect.runtime.WorkerConfig;
import org.apache.kafka.connect.storage.MemoryOffsetBackingStore;
import org.jspecify.annotations.Nullable;

/**
 * Starts Debezium from the offset in its properties. Public only so that Debezium can create it.
 */
public final class GivenOffset extends MemoryOffsetBackingStore {
  static final String PROPERTY = "freshet.offset";

  private @Nullable String offset;

  @Override
  public void configure(WorkerConfig config) {
    offset = config.originalsStrings().get(PROPERTY);
  }

  @Override
  public Future<Map<ByteBuffer, ByteBuffer>> get(Collection<ByteBuffer> partitions) {
    String given = offset;
    return given == null
        ? super.get(partitions)
        : completedFuture(Maps.toMap(partitions, any -> UTF_8.encode(given)));
  }

  @Override
  public Set<Map<String, Object>> connectorPartitions(String connector) {
    return Set.of();
  }
}
