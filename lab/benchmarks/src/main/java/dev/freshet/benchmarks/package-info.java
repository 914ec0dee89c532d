/** {@code ./freshet benchmark}: Freshet and its peers, measured in turns within one run. */
@NullMarked
package dev.freshet.benchmarks;

import org.jspecify.annotations.NullMarked;
