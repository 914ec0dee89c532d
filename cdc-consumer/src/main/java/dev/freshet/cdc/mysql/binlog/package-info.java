/**
 * Reads the binlog of MySQL and MariaDB. Debezium's binlog client connects and logs in, and the
 * events are parsed here: only those of captured tables, and with no need for any table's DDL.
 */
@NullMarked
package dev.freshet.cdc.mysql.binlog;

import org.jspecify.annotations.NullMarked;
