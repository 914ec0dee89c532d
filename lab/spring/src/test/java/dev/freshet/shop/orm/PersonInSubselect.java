package dev.freshet.shop.orm;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import org.hibernate.annotations.Subselect;

@Entity
@Subselect("select id, name from member")
public class PersonInSubselect implements Named {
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
