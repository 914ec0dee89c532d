package dev.freshet.cdc.postgres;

import io.debezium.config.CommonConnectorConfig;
import io.debezium.connector.SourceInfoStructMaker;
import io.debezium.connector.postgresql.PostgresSourceInfoStructMaker;
import io.debezium.connector.postgresql.SourceInfo;
import java.util.List;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;

/**
 * Reduces a Debezium record's source block to the table and the transaction. For each record that
 * has a timestamp, Debezium wakes a metrics thread, which takes a sixth of a busy pipeline's work.
 * Public only so that Debezium can create it.
 */
public final class MinimalSourceInfoMaker implements SourceInfoStructMaker<SourceInfo> {
  private static final List<String> KEPT =
      List.of(SourceInfo.SCHEMA_NAME_KEY, SourceInfo.TABLE_NAME_KEY, SourceInfo.TXID_KEY);

  private static final Schema SCHEMA =
      SchemaBuilder.struct()
          .field(SourceInfo.SCHEMA_NAME_KEY, Schema.STRING_SCHEMA)
          .field(SourceInfo.TABLE_NAME_KEY, Schema.STRING_SCHEMA)
          .field(SourceInfo.TXID_KEY, Schema.OPTIONAL_INT64_SCHEMA)
          // Debezium's metrics read these fields, and skip any that is null.
          .field(SourceInfo.TIMESTAMP_KEY, Schema.OPTIONAL_INT64_SCHEMA)
          .field(SourceInfo.LSN_KEY, Schema.OPTIONAL_INT64_SCHEMA)
          .field(SourceInfo.XMIN_KEY, Schema.OPTIONAL_INT64_SCHEMA)
          .build();

  private final SourceInfoStructMaker<SourceInfo> delegate = new PostgresSourceInfoStructMaker();

  @Override
  public void init(String connector, String version, CommonConnectorConfig config) {
    delegate.init(connector, version, config);
  }

  @Override
  public Struct struct(SourceInfo source) {
    // The transaction id is only accessible through the full struct.
    Struct whole = delegate.struct(source);
    Struct brief = new Struct(SCHEMA);
    KEPT.forEach(field -> brief.put(field, whole.get(field)));
    return brief;
  }

  @Override
  public Schema schema() {
    return SCHEMA;
  }
}
