package dev.freshet.shop.orm;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;

@Entity
@Table(name = "member_view")
public class PersonInView implements Named {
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
