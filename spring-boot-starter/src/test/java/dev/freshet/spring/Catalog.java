package dev.freshet.spring;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.Caching;

/** Annotated methods, each of which runs the test's action and says how many have run. */
public class Catalog {
  static final AtomicInteger runs = new AtomicInteger();
  static volatile Runnable during = () -> {};

  public record Ref(Locale locale, int id) {}

  @Cacheable("items")
  public String plain(int id) {
    return run();
  }

  @Cacheable(cacheNames = "items", sync = true)
  public String synced(int id) {
    return run();
  }

  @Cacheable("items")
  public String missing(int id) {
    run();
    return null;
  }

  @Cacheable(cacheNames = "items", unless = "true")
  public String unwanted(int id) {
    return run();
  }

  @Caching(cacheable = {@Cacheable("items"), @Cacheable("items")})
  public String twice(int id) {
    return run();
  }

  @Cacheable("items")
  public Object unserializable(int id) {
    run();
    return new Object();
  }

  @Cacheable(cacheNames = "items", key = "#id")
  @CanIgnoreReturnValue
  public CompletableFuture<String> later(int id, CompletableFuture<String> value) {
    run();
    return value;
  }

  @CacheEvict(cacheNames = "items", beforeInvocation = true)
  public void dropFirst(int id) {
    run();
  }

  @CachePut(cacheNames = "items", key = "#id")
  public String save(int id, String value) {
    return value;
  }

  @CacheEvict(cacheNames = "items", allEntries = true)
  public void dropAll() {}

  @Cacheable("pages")
  public String byName(Locale locale, int id) {
    return run();
  }

  @Cacheable("pages")
  public String byPosition(int number, Object language) {
    return run();
  }

  @Cacheable(cacheNames = "pages", key = "{#number, #language}")
  public String byList(Locale language, int number) {
    return run();
  }

  @Cacheable("pages")
  public String byRecord(Ref ref) {
    return run();
  }

  @Cacheable(cacheNames = "pages", key = "#id + ':' + #locale")
  public String byText(int id, Locale locale) {
    return run();
  }

  @CacheEvict("pages")
  public void dropPage(int id) {}

  @Cacheable("all")
  public String all() {
    return run();
  }

  @Cacheable("eager")
  public String eager(int id) {
    return run();
  }

  @Cacheable("rows")
  public String row(int id) {
    return run();
  }

  private static String run() {
    int run = runs.incrementAndGet();
    during.run();
    return "run " + run;
  }
}
