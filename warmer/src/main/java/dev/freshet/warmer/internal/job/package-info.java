/** Schedules and paces long jobs, and lets only one process at a time run each job. */
@NullMarked
package dev.freshet.warmer.internal.job;

import org.jspecify.annotations.NullMarked;
