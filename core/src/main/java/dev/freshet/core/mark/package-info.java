/** A shard's own record of what it has applied: one Redis hash, described in docs/formats.md. */
@NullMarked
package dev.freshet.core.mark;

import org.jspecify.annotations.NullMarked;
