/** What operators and running programs tell each other through Redis. No promise rests on it. */
@NullMarked
package dev.freshet.core.ops;

import org.jspecify.annotations.NullMarked;
