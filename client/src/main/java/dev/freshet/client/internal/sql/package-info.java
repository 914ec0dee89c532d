/** Parses the SQL that Freshet can analyse, and refuses the rest. */
@NullMarked
package dev.freshet.client.internal.sql;

import org.jspecify.annotations.NullMarked;
