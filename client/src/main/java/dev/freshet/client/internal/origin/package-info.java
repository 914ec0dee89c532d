/** Checks that loads read the tables whose changes the pipeline captures (rule 9). */
@NullMarked
package dev.freshet.client.internal.origin;

import org.jspecify.annotations.NullMarked;
