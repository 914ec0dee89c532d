package dev.freshet.client.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.client.Codec;

/**
 * The codecs for strings and bytes. Each is a singleton, because only equal codecs share values in
 * the near cache.
 */
public final class PlainCodecs {
  public static final Codec<String> STRING =
      new Codec<>() {
        @Override
        public byte[] encode(String value) {
          return value.getBytes(UTF_8);
        }

        @Override
        public String decode(byte[] bytes) {
          return new String(bytes, UTF_8);
        }
      };

  public static final Codec<byte[]> BYTES =
      new Codec<>() {
        @Override
        public byte[] encode(byte[] value) {
          return value;
        }

        @Override
        public byte[] decode(byte[] bytes) {
          return bytes;
        }

        @Override
        public byte[] copy(byte[] shared) {
          return shared.clone();
        }
      };

  private PlainCodecs() {}
}
