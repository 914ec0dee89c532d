package dev.freshet.shop.filtered;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import java.util.function.Supplier;
import org.hibernate.annotations.Filter;
import org.hibernate.annotations.FilterDef;
import org.hibernate.annotations.ParamDef;

/** A member whose name stands for the tenant that owns the row. */
@Entity
@Table(name = "member")
@FilterDef(name = "owned", parameters = @ParamDef(name = "tenantName", type = String.class))
@FilterDef(
    name = "resolved",
    parameters =
        @ParamDef(
            name = "tenantName",
            type = String.class,
            resolver = FilteredMember.CurrentTenant.class))
@FilterDef(name = "named")
@Filter(name = "owned", condition = "name in (:tenantName)")
@Filter(name = "resolved", condition = "name = :tenantName")
@Filter(name = "named", condition = "name is not null")
public class FilteredMember {
  public static final ThreadLocal<String> TENANT = new ThreadLocal<>();
  public static final ThreadLocal<Runnable> ON_RESOLVING = ThreadLocal.withInitial(() -> () -> {});

  @Id Integer id;
  String name;

  public static class CurrentTenant implements Supplier<String> {
    @Override
    public String get() {
      ON_RESOLVING.get().run();
      return TENANT.get();
    }
  }
}
