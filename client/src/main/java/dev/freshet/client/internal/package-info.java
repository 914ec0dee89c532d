/**
 * What the warmer, the auditor and the Spring starter need of the client. Neither this package nor
 * those below it are public API.
 */
@NullMarked
package dev.freshet.client.internal;

import org.jspecify.annotations.NullMarked;
