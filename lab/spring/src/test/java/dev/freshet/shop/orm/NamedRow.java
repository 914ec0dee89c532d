package dev.freshet.shop.orm;

import jakarta.persistence.Id;
import jakarta.persistence.MappedSuperclass;

@MappedSuperclass
public abstract class NamedRow implements Named {
  @Id private Integer id;

  private String name;

  public Integer getId() {
    return id;
  }

  @Override
  public String getName() {
    return name;
  }
}
