package dev.freshet.stranger;

import java.io.Serializable;

/** A value from a library, outside every application's packages. */
public record Price(Amount amount) implements Serializable {
  public record Amount(long cents) implements Serializable {}
}
