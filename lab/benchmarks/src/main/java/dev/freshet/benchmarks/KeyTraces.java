package dev.freshet.benchmarks;

import com.google.common.io.ByteStreams;
import com.google.common.primitives.Ints;
import java.io.BufferedInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.tukaani.xz.XZInputStream;

/** Sequences of keys to read. */
final class KeyTraces {
  private static final int MAX_KEYS = 10_000_000;

  private KeyTraces() {}

  /**
   * Reads the start of a file of big-endian 32-bit keys, and renumbers the keys from 0 in order of
   * first appearance.
   */
  static List<Integer> read(Path file) throws IOException {
    try (InputStream raw = new BufferedInputStream(new FileInputStream(file.toFile()));
        InputStream in = file.toString().endsWith(".xz") ? new XZInputStream(raw) : raw) {
      ByteBuffer bytes =
          ByteBuffer.wrap(ByteStreams.toByteArray(ByteStreams.limit(in, 4L * MAX_KEYS)));
      int[] keys = new int[bytes.remaining() / Integer.BYTES];
      bytes.asIntBuffer().get(keys);
      if (keys.length == 0) {
        throw new IOException(file + " holds no keys");
      }
      Map<Integer, Integer> numbers = new HashMap<>();
      Arrays.setAll(keys, i -> numbers.computeIfAbsent(keys[i], unseen -> numbers.size()));
      return Ints.asList(keys);
    }
  }

  /** Returns a generated trace, in which lower keys are more popular. */
  static List<Integer> generated() {
    return new Random(1).doubles(100_000).mapToObj(x -> (int) (20_000 * x * x)).toList();
  }
}
