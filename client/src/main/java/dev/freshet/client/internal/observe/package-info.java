/**
 * Wraps JDBC objects, and shows their statements to the loads that are running on the same thread.
 */
@NullMarked
package dev.freshet.client.internal.observe;

import org.jspecify.annotations.NullMarked;
