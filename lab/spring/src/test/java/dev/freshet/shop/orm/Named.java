package dev.freshet.shop.orm;

public interface Named {
  String getName();
}
