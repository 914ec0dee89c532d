/** What Redis holds about hot keys. All of it is advisory: no freshness promise depends on it. */
@NullMarked
package dev.freshet.core.hot;

import org.jspecify.annotations.NullMarked;
