/** Real servers on free loopback ports, for tests, benchmarks and the demo. */
@NullMarked
package dev.freshet.sandbox;

import org.jspecify.annotations.NullMarked;
