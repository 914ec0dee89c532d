/** What Redis holds about hot keys. It is all advice: no promise depends on any of it. */
@NullMarked
package dev.freshet.core.hot;

import org.jspecify.annotations.NullMarked;
