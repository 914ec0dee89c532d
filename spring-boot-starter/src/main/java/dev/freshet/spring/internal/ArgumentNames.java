package dev.freshet.spring.internal;

/** Compares the names in a cache's {@code key} and {@code vary} with names from Java code. */
public final class ArgumentNames {
  private ArgumentNames() {}

  /** Ignores case and underscores, so that {@code tenant_id} matches {@code tenantId}. */
  public static boolean match(String one, String other) {
    return one.replace("_", "").equalsIgnoreCase(other.replace("_", ""));
  }
}
