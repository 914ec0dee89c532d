package dev.freshet.shop.app;

import jakarta.persistence.CascadeType;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.JoinColumn;
import jakarta.persistence.OneToMany;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;

@Entity
public class Customer implements Serializable {
  private static final long serialVersionUID = 1L;

  @Id private Integer id;
  private String name;

  @OneToMany(cascade = CascadeType.ALL)
  @JoinColumn(name = "customer_id")
  @SuppressWarnings("serial") // Hibernate's lists are serializable.
  private List<Note> notes = new ArrayList<>();

  public List<Note> getNotes() {
    return notes;
  }

  public Integer getId() {
    return id;
  }

  public String getName() {
    return name;
  }

  public void setName(String name) {
    this.name = name;
  }
}
