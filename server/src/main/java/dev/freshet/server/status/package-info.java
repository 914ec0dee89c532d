/** Watches a deployment from outside, and says whether it is fresh and what holds it up. */
@NullMarked
package dev.freshet.server.status;

import org.jspecify.annotations.NullMarked;
