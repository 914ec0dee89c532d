/** Captures MySQL and MariaDB through the binlog. */
@NullMarked
package dev.freshet.cdc.mysql;

import org.jspecify.annotations.NullMarked;
