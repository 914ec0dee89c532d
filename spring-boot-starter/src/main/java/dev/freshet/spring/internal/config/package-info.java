/** Examines and adapts the application's beans at startup. */
@NullMarked
package dev.freshet.spring.internal.config;

import org.jspecify.annotations.NullMarked;
