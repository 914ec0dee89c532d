package dev.freshet.shop.app;

import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.interceptor.TransactionAspectSupport;

@Service
@Transactional
public class Customers {
  private final CustomerRepository repository;
  private final AtomicInteger loads = new AtomicInteger();

  public Customers(CustomerRepository repository) {
    this.repository = repository;
  }

  @Cacheable("customers")
  public Customer find(int id) {
    return load(id);
  }

  @Cacheable(cacheNames = "names", sync = true)
  public String name(int id) {
    return load(id).getName();
  }

  @CacheEvict(cacheNames = "customers", key = "#id")
  public void rename(int id, String name) {
    repository.findById(id).orElseThrow().setName(name);
  }

  /** Shows what a change would do, and takes it back. */
  @Cacheable(cacheNames = "customers", key = "#id")
  public Customer preview(int id, String name) {
    Customer customer = load(id);
    customer.setName(name);
    repository.flush();
    TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
    return customer;
  }

  public int loads() {
    return loads.get();
  }

  private Customer load(int id) {
    loads.incrementAndGet();
    return repository.findById(id).orElse(null);
  }
}
