package dev.freshet.spring.internal.call;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.spring.internal.jdbc.EnabledFilter;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

class EntryIdentityTest {
  private static final EnabledFilter ON_ORDERS = tenantFilter("orders");
  private static final EnabledFilter ON_BILLING = tenantFilter("billing");

  private final EntryIdentity identity =
      new EntryIdentity(List.of("id"), List.of(4711), List.of(ON_ORDERS), false);

  @Test
  void theSameFilterOnAnotherFactoryGivesAnotherScope() {
    assertThat(new EnabledFilter.Resolved(ON_ORDERS, List.of()).label())
        .isNotEqualTo(new EnabledFilter.Resolved(ON_BILLING, List.of()).label());
  }

  @Test
  void aCallersFilterIsExpectedOnItsOwnFactoryOnly() {
    assertThat(identity.unexpectedFilter("orders", List.of(ON_ORDERS))).isEmpty();
    assertThat(identity.unexpectedFilter("orders", List.of())).contains(ON_ORDERS);
    assertThat(identity.unexpectedFilter("billing", List.of())).isEmpty();
    assertThat(identity.unexpectedFilter("billing", List.of(ON_BILLING))).contains(ON_BILLING);
  }

  @Test
  void aFilterIsLoggedWithoutItsValues() {
    assertThat(ON_ORDERS).hasToString("'owned' with [tenant]");
  }

  private static EnabledFilter tenantFilter(String factory) {
    return new EnabledFilter(
        factory, "owned", new TreeMap<>(Map.of("tenant", List.of("4711"))), new TreeSet<>());
  }
}
