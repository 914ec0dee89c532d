package dev.freshet.shop.orm;

import jakarta.persistence.Entity;
import jakarta.persistence.Table;

@Entity
@Table(name = "badge")
public class Badge extends NamedRow {}
