/**
 * Freshet and the libraries that it is compared with, each behind {@link
 * dev.freshet.benchmarks.peers.PeerReader}.
 */
@NullMarked
package dev.freshet.benchmarks.peers;

import org.jspecify.annotations.NullMarked;
