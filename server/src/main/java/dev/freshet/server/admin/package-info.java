/** The read-only HTTP routes of {@code freshet run}: the dashboard, metrics and probes. */
@NullMarked
package dev.freshet.server.admin;

import org.jspecify.annotations.NullMarked;
