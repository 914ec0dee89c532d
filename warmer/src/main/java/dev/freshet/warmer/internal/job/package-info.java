/** Schedules and paces long jobs, and lets only one process run each. */
@NullMarked
package dev.freshet.warmer.internal.job;

import org.jspecify.annotations.NullMarked;
