/**
 * The warmer's jobs: preloading, refreshing, building Bloom filters and sweeping. Neither this
 * package nor those below it are public API.
 */
@NullMarked
package dev.freshet.warmer.internal;

import org.jspecify.annotations.NullMarked;
