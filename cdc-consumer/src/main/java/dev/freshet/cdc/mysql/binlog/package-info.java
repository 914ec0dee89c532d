/**
 * Reads the binlog of MySQL and MariaDB. Debezium's binlog client connects and logs in, and this
 * package parses the events. Only the rows of captured tables are parsed, and parsing needs no
 * table's DDL.
 */
@NullMarked
package dev.freshet.cdc.mysql.binlog;

import org.jspecify.annotations.NullMarked;
