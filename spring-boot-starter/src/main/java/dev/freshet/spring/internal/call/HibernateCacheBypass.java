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
 * A query can ask for those caches with a hint of its own, so a load that gets a hit from them all
 * the same is not stored.
 */
public final class HibernateCacheBypass {
  private HibernateCacheBypass() {}

  /** Prepares every session that the bean will open, if the bean is a factory of them. */
  @SuppressWarnings("unchecked") // The field has a setter with this type, and no getter.
  public static void install(Object bean, CachedCallStack calls) {
    if (bean instanceof AbstractEntityManagerFactoryBean factory) {
      Consumer<EntityManager> own =
          (Consumer<EntityManager>)
              new DirectFieldAccessor(factory).getPropertyValue("entityManagerInitializer");
      Consumer<EntityManager> prepare = opened -> prepare(opened, calls);
      factory.setEntityManagerInitializer(own == null ? prepare : own.andThen(prepare));
    }
  }

  private static void prepare(EntityManager opened, CachedCallStack calls) {
    if (opened.getDelegate() instanceof SessionImplementor session
        && HibernateSession.hasCaches(session)) {
      session.addEventListeners(new HitListener(calls));
      calls.loading().ifPresent(call -> call.afterMethod(HibernateSession.bypassCaches(session)));
    }
  }

  /** A session that is serialized takes its listeners along, and this one then does nothing. */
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
