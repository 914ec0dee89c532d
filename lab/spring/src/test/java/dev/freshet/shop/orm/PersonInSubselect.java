package dev.freshet.shop.orm;

import jakarta.persistence.Entity;
import org.hibernate.annotations.Subselect;

@Entity
@Subselect("select id, name from member")
public class PersonInSubselect extends NamedRow {}
