/** The Kafka topics of a deployment, and the records in them. docs/formats.md has the layouts. */
@NullMarked
package dev.freshet.topics;

import org.jspecify.annotations.NullMarked;
