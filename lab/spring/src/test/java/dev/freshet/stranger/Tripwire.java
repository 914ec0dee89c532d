package dev.freshet.stranger;

import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.util.concurrent.atomic.AtomicInteger;

/** A class outside every application's packages, which counts how often it is deserialized. */
public class Tripwire implements Serializable {
  public static final AtomicInteger reads = new AtomicInteger();
  private static final long serialVersionUID = 1L;

  private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
    in.defaultReadObject();
    reads.incrementAndGet();
  }
}
