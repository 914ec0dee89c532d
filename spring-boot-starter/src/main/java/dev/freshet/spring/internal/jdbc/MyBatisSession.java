package dev.freshet.spring.internal.jdbc;

import dev.freshet.core.settings.CacheSettings;
import java.util.List;
import java.util.Optional;
import org.apache.ibatis.session.ExecutorType;
import org.mybatis.spring.SqlSessionHolder;

/** The MyBatis session of a transaction. Spring binds it when the transaction first uses it. */
record MyBatisSession(SqlSessionHolder holder) implements OrmSession {
  static Optional<OrmSession> of(Object resource) {
    return resource instanceof SqlSessionHolder holder
        ? Optional.of(new MyBatisSession(holder))
        : Optional.empty();
  }

  /**
   * A batching session holds its writes back and does not show whether it has any, so assume that
   * it has.
   */
  @Override
  public boolean hasPendingChanges() {
    return holder.getExecutorType() == ExecutorType.BATCH;
  }

  /**
   * Always true: MyBatis remembers the result of every query in a transaction, and does not show
   * which results it has.
   */
  @Override
  public boolean holdsRowsOf(CacheSettings cache, List<Object> key, DatabaseViewDetector views) {
    return true;
  }
}
