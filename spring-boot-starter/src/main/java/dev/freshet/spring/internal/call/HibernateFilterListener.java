package dev.freshet.spring.internal.call;

import dev.freshet.spring.internal.FillRefusal;
import dev.freshet.spring.internal.jdbc.EnabledFilter;
import org.hibernate.SessionEventListener;
import org.hibernate.engine.spi.SessionImplementor;

/**
 * Refuses the fill if a loading method runs a statement under a filter whose parameters are not
 * part of the entry's identity. A caller with other parameters would be served the value. Listeners
 * are serialized with their session, and a deserialized listener does nothing.
 */
final class HibernateFilterListener implements SessionEventListener {
  private static final long serialVersionUID = 1L;

  private final transient SessionImplementor session;
  private final transient CachedCallStack calls;

  HibernateFilterListener(SessionImplementor session, CachedCallStack calls) {
    this.session = session;
    this.calls = calls;
  }

  @Override
  public void jdbcPrepareStatementStart() {
    if (calls == null) {
      return;
    }
    for (FillPermit permit : calls.permits()) {
      if (!areFiltersPartOf(permit.identity())) {
        permit.refuse(FillRefusal.FILTER);
      }
    }
  }

  private boolean areFiltersPartOf(EntryIdentity identity) {
    try {
      return EnabledFilter.allOf(session).stream().allMatch(filter -> isPartOf(identity, filter));
    } catch (RuntimeException unknownParameter) {
      // The application's statement must not fail because of this check.
      return false;
    }
  }

  private static boolean isPartOf(EntryIdentity identity, EnabledFilter filter) {
    return identity.scopeIncludes(filter.label())
        || filter.parameters().entrySet().stream()
            .allMatch(parameter -> identity.hasArgument(parameter.getKey(), parameter.getValue()));
  }
}
