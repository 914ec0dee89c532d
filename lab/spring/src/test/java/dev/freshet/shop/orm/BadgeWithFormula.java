package dev.freshet.shop.orm;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import org.hibernate.annotations.Formula;

@Entity
@Table(name = "badge")
public class BadgeWithFormula implements Named {
  @Id private Integer id;

  @Formula("(select m.name from member m where m.id = id)")
  private String name;

  public Integer getId() {
    return id;
  }

  @Override
  public String getName() {
    return name;
  }
}
