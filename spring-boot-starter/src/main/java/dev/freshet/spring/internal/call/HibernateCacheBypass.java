package dev.freshet.spring.internal.call;

import dev.freshet.spring.internal.FillRefusal;
import dev.freshet.spring.internal.jdbc.HibernateSession;
import jakarta.persistence.EntityManager;
import java.util.function.Consumer;
import org.hibernate.SessionEventListener;
import org.hibernate.engine.spi.SessionImplementor;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.orm.jpa.AbstractEntityManagerFactoryBean;

/**
 * Makes a loading method read the database, and not Hibernate's second-level cache or query cache.
 * A query hint can still ask for those caches. If a load gets a hit from them, its value is not
 * stored. Each session also gets a {@link HibernateFilterListener}, if the application has filters.
 */
public final class HibernateCacheBypass {
  private HibernateCacheBypass() {}

  /** If the bean is an entity manager factory, prepares every session that it will open. */
  @SuppressWarnings("unchecked") // The field has a setter with this type, and no getter.
  public static void install(Object bean, String name, CachedCallStack calls) {
    if (bean instanceof AbstractEntityManagerFactoryBean factory) {
      Consumer<EntityManager> own =
          (Consumer<EntityManager>)
              new DirectFieldAccessor(factory).getPropertyValue("entityManagerInitializer");
      Consumer<EntityManager> prepare = opened -> prepare(opened, name, calls);
      factory.setEntityManagerInitializer(own == null ? prepare : own.andThen(prepare));
    }
  }

  private static void prepare(EntityManager opened, String factory, CachedCallStack calls) {
    if (!(opened.getDelegate() instanceof SessionImplementor session)) {
      return;
    }
    if (!session.getFactory().getDefinedFilterNames().isEmpty()) {
      session.addEventListeners(new HibernateFilterListener(factory, session, calls));
    }
    if (HibernateSession.hasCaches(session)) {
      session.addEventListeners(new HitListener(calls));
      calls.loading().ifPresent(call -> call.afterMethod(HibernateSession.bypassCaches(session)));
    }
  }

  /**
   * Refuses the fill when Hibernate's cache has a hit. Listeners are serialized with their session,
   * and a deserialized listener does nothing.
   */
  private static final class HitListener implements SessionEventListener {
    private static final long serialVersionUID = 1L;

    private final transient CachedCallStack calls;

    HitListener(CachedCallStack calls) {
      this.calls = calls;
    }

    @Override
    public void cacheGetEnd(boolean hit) {
      if (hit && calls != null) {
        calls.refuse(FillRefusal.SECOND_LEVEL_CACHE);
      }
    }
  }
}
