package dev.freshet.shop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.DatabaseEngine;
import dev.freshet.shop.mapper.MapperApplication;
import dev.freshet.shop.mapper.NameMapper;
import dev.freshet.shop.plain.Lookups;
import java.util.List;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.context.ConfigurableApplicationContext;

class MyBatisIT {
  private static final Database DATABASE = Standalone.newDatabase(DatabaseEngine.POSTGRESQL);

  private static ConfigurableApplicationContext application;

  private final int id = Standalone.newMember(DATABASE);
  private final Lookups lookups = application.getBean(Lookups.class);
  private final NameMapper mapper = application.getBean(NameMapper.class);

  @BeforeAll
  static void start() {
    application = Standalone.application(DATABASE, MapperApplication.class).run();
  }

  @AfterAll
  static void stop() {
    application.close();
  }

  @Test
  void aLoadBypassesTheSecondLevelCache_andIsStored() {
    assertThat(mapper.name(id)).isEqualTo("old");
    Standalone.rename(DATABASE, id);
    lookups.loadWith(mapper::name);
    int before = lookups.loads();

    assertThat(List.of(lookups.find(id), lookups.find(id))).containsOnly("new");
    assertThat(lookups.loads()).isEqualTo(before + 1);
    assertThat(mapper.name(id)).isEqualTo("old");
  }

  @Test
  void aNestedSelectFromTheSecondLevelCacheIsNotStored() {
    lookups.loadWith(key -> mapper.byNestedSelect(key).get("name"));
    assertThat(mapper.byNestedSelect(id)).containsEntry("name", "old");
    Standalone.rename(DATABASE, id);
    assertThat(lookups.find(id)).isEqualTo("old");

    lookups.loadWith(key -> "loaded");
    assertThat(lookups.find(id)).isEqualTo("loaded");
  }

  @Test
  void aTransactionSeesAWriteThatItsBatchStillHolds() {
    NameMapper batching =
        new SqlSessionTemplate(application.getBean(SqlSessionFactory.class), ExecutorType.BATCH)
            .getMapper(NameMapper.class);
    lookups.loadWith(batching::name);
    assertThat(lookups.find(id)).isEqualTo("old");

    Standalone.transaction(application)
        .executeWithoutResult(
            status -> {
              batching.claim(id);
              assertThat(lookups.find(id)).isEqualTo("mine");
              status.setRollbackOnly();
            });
  }
}
