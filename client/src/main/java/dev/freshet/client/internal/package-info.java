/** What the warmer needs of the client. It is not API. */
@NullMarked
package dev.freshet.client.internal;

import org.jspecify.annotations.NullMarked;
