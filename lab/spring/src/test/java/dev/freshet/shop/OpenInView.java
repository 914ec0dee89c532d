package dev.freshet.shop;

import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Binds a session to the thread for one request, as Spring's open-in-view interceptor does. */
final class OpenInView implements AutoCloseable {
  private final EntityManagerFactory factory;
  private final EntityManager session;

  OpenInView(ApplicationContext application) {
    factory = application.getBean(EntityManagerFactory.class);
    session = factory.createEntityManager();
    TransactionSynchronizationManager.bindResource(factory, new EntityManagerHolder(session));
  }

  @Override
  public void close() {
    TransactionSynchronizationManager.unbindResource(factory);
    session.close();
  }
}
