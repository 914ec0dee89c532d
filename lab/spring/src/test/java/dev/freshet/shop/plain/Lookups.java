package dev.freshet.shop.plain;

import dev.freshet.stranger.Price;
import java.io.Serializable;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;

/** Cached methods, whose body a test supplies. */
public class Lookups {
  private final AtomicInteger loads = new AtomicInteger();
  private volatile IntFunction<?> body = id -> "load " + loads.get();

  public record Label(String text) implements Serializable {}

  @Cacheable("names")
  public Object find(int id) {
    return load(id);
  }

  @Cacheable(cacheNames = "names", sync = true)
  public Object findInSync(int id) {
    return load(id);
  }

  @Cacheable("tenants")
  public Object findForTenant(int id, Object tenantName) {
    return load(id);
  }

  @Cacheable("names")
  public List<Price> prices(int id) {
    loads.incrementAndGet();
    return List.of();
  }

  @Cacheable("pages")
  public String page(int id) {
    return "page " + id;
  }

  @CacheEvict("names")
  public void evict(int id) {}

  public void loadWith(IntFunction<?> next) {
    body = next;
  }

  public int loads() {
    return loads.get();
  }

  private Object load(int id) {
    loads.incrementAndGet();
    return body.apply(id);
  }
}
