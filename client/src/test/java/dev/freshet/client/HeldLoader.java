package dev.freshet.client;

import static org.awaitility.Awaitility.await;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/** A loader that counts its calls, and returns {@code load N} only once it is released. */
final class HeldLoader implements Loader<Integer, String> {
  final AtomicInteger calls = new AtomicInteger();
  private final CountDownLatch released = new CountDownLatch(1);

  static HeldLoader released() {
    HeldLoader loader = new HeldLoader();
    loader.release();
    return loader;
  }

  @Override
  public String load(Integer key) throws InterruptedException {
    int call = calls.incrementAndGet();
    released.await();
    return "load " + call;
  }

  void awaitCalls(int count) {
    await().until(() -> calls.get() >= count);
  }

  void release() {
    released.countDown();
  }
}
