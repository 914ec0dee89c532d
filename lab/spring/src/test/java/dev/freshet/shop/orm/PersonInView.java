package dev.freshet.shop.orm;

import jakarta.persistence.Entity;
import jakarta.persistence.Table;

@Entity
@Table(name = "member_view")
public class PersonInView extends NamedRow {}
