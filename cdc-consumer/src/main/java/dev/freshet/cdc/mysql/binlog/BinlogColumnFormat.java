package dev.freshet.cdc.mysql.binlog;

import java.io.IOException;

/**
 * How the binlog stores the values of one column, according to the table map event.
 *
 * @param length the bytes in each value; 0 if each value begins with its own length
 * @param prefixBytes how many bytes that leading length takes
 * @param precision the number of digits of a decimal
 * @param scale the digits after the point of a decimal or a time
 */
record BinlogColumnFormat(StorageKind kind, int length, int prefixBytes, int precision, int scale) {
  /** The storage types that keys can be made of. Values of any other type are only compared. */
  enum StorageKind {
    INTEGER,
    DECIMAL,
    DATE,
    DATETIME,
    TIMESTAMP,
    ENUM,
    BYTES,
    /** MariaDB's {@code COMPRESSED} columns. */
    COMPRESSED_BYTES,
    /** DATETIME as tables from before MySQL 5.6 and MariaDB 10.1 store it. */
    OLD_DATETIME,
    OLD_TIMESTAMP,
    OTHER
  }

  private static final int ENUM = 247;
  private static final int SET = 248;

  /** Reads one column's part of a table map's metadata. */
  static BinlogColumnFormat read(int type, BinlogEventInput metadata) throws IOException {
    return switch (type) {
      case 1 -> fixed(StorageKind.INTEGER, 1); // TINY
      case 2 -> fixed(StorageKind.INTEGER, 2); // SHORT
      case 9 -> fixed(StorageKind.INTEGER, 3); // INT24
      case 3 -> fixed(StorageKind.INTEGER, 4); // LONG
      case 8 -> fixed(StorageKind.INTEGER, 8); // LONGLONG
      case 4, 5 -> fixed(StorageKind.OTHER, metadata.smallNumber(1)); // FLOAT, DOUBLE
      case 246 -> decimal(metadata.smallNumber(1), metadata.smallNumber(1)); // NEWDECIMAL
      case 13 -> fixed(StorageKind.OTHER, 1); // YEAR
      case 10 -> fixed(StorageKind.DATE, 3); // DATE
      case 7 -> fixed(StorageKind.OLD_TIMESTAMP, 4); // TIMESTAMP
      case 12 -> fixed(StorageKind.OLD_DATETIME, 8); // DATETIME
      case 11 -> fixed(StorageKind.OTHER, 3); // TIME
      case 17 -> time(StorageKind.TIMESTAMP, 4, metadata.smallNumber(1)); // TIMESTAMP2
      case 18 -> time(StorageKind.DATETIME, 5, metadata.smallNumber(1)); // DATETIME2
      case 19 -> time(StorageKind.OTHER, 3, metadata.smallNumber(1)); // TIME2
      case 16 -> bit(metadata.smallNumber(1), metadata.smallNumber(1)); // BIT
      case 254 -> string(metadata.smallNumber(1), metadata.smallNumber(1)); // STRING
      case 15 -> upTo(StorageKind.BYTES, metadata.smallNumber(2)); // VARCHAR
      case 141 -> upTo(StorageKind.COMPRESSED_BYTES, metadata.smallNumber(2)); // VARCHAR_COMPRESSED
      case 252 -> prefixed(StorageKind.BYTES, metadata.smallNumber(1)); // BLOB
      case 140 ->
          prefixed(StorageKind.COMPRESSED_BYTES, metadata.smallNumber(1)); // BLOB_COMPRESSED
      case 242, 245, 255 ->
          prefixed(StorageKind.OTHER, metadata.smallNumber(1)); // VECTOR, JSON, GEOMETRY
      default -> throw new UnreadableEventException("a column has the unknown type " + type);
    };
  }

  /** Reads one value. A value that is too long to be a key is skipped, and returned as unknown. */
  BinlogColumnValue readValue(BinlogEventInput row) throws IOException {
    long size = prefixBytes == 0 ? length : row.number(prefixBytes);
    if (size > BinlogColumnValue.MAX_BYTES) {
      row.skipBytes(size);
      return BinlogColumnValue.UNKNOWN;
    }
    return new BinlogColumnValue(this, row.bytes(size));
  }

  private static BinlogColumnFormat fixed(StorageKind kind, int length) {
    return new BinlogColumnFormat(kind, length, 0, 0, 0);
  }

  private static BinlogColumnFormat prefixed(StorageKind kind, int prefixBytes) {
    return new BinlogColumnFormat(kind, 0, prefixBytes, 0, 0);
  }

  private static BinlogColumnFormat upTo(StorageKind kind, int maxBytes) {
    return prefixed(kind, maxBytes < 256 ? 1 : 2);
  }

  private static BinlogColumnFormat time(StorageKind kind, int wholeBytes, int scale) {
    return new BinlogColumnFormat(kind, wholeBytes + (scale + 1) / 2, 0, 0, scale);
  }

  private static BinlogColumnFormat bit(int oddBits, int wholeBytes) {
    return fixed(StorageKind.OTHER, wholeBytes + Integer.signum(oddBits));
  }

  private static BinlogColumnFormat decimal(int precision, int scale) {
    return new BinlogColumnFormat(
        StorageKind.DECIMAL, bytesFor(precision - scale) + bytesFor(scale), 0, precision, scale);
  }

  /**
   * Returns the bytes for a decimal's digits: four for every nine digits, and one for every two of
   * the rest.
   */
  private static int bytesFor(int digits) {
    return digits / 9 * 4 + (digits % 9 + 1) / 2;
  }

  /**
   * Returns the format of a CHAR, ENUM or SET column, which share one type code. Two inverted bits
   * of the real type are the high bits of a CHAR's length.
   */
  private static BinlogColumnFormat string(int realType, int length) {
    if (realType == ENUM || realType == SET) {
      return fixed(realType == ENUM ? StorageKind.ENUM : StorageKind.OTHER, length);
    }
    return upTo(StorageKind.BYTES, length | ((~realType & 0x30) << 4));
  }
}
