package dev.freshet.spring.internal.call;

import dev.freshet.spring.internal.FillRefusal;
import dev.freshet.spring.internal.jdbc.HibernateFilters;
import org.hibernate.SessionEventListener;
import org.hibernate.engine.spi.SessionImplementor;

/**
 * Refuses the fill if a loading method runs a statement under other filters than the entry's
 * identity names. A caller who would have read other rows would be served the value.
 *
 * <p>It runs no parameter resolver, because a resolver may itself run a statement. Listeners are
 * serialized with their session, and a deserialized listener does nothing.
 */
final class HibernateFilterListener implements SessionEventListener {
  private static final long serialVersionUID = 1L;

  private final String factory;
  private final transient SessionImplementor session;
  private final transient CachedCallStack calls;

  HibernateFilterListener(String factory, SessionImplementor session, CachedCallStack calls) {
    this.factory = factory;
    this.session = session;
    this.calls = calls;
  }

  @Override
  public void jdbcPrepareStatementStart() {
    if (calls != null) {
      calls.permits().forEach(this::check);
    }
  }

  private void check(FillPermit permit) {
    try {
      permit
          .identity()
          .unexpectedFilter(factory, HibernateFilters.of(factory, session))
          .ifPresent(filter -> refuse(permit, "the Hibernate filter " + filter));
    } catch (RuntimeException parameterWithoutText) {
      // The application's statement must not fail because of this check.
      refuse(permit, "a Hibernate filter");
    }
  }

  private static void refuse(FillPermit permit, String filter) {
    permit.refuse(
        FillRefusal.FILTER,
        filter
            + " was not the same inside its method as before the call, so this process has stopped"
            + " using the cache. Set the filter before the call and leave it so, or set each of its"
            + " parameters from a `vary` argument of the same name");
  }
}
