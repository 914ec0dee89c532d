/** {@code ./freshet demo}: the whole pipeline on real servers, with measured numbers. */
@NullMarked
package dev.freshet.demo;

import org.jspecify.annotations.NullMarked;
