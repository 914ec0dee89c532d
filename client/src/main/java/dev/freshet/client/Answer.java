package dev.freshet.client;

import dev.freshet.core.entry.Entry;

/**
 * An entry, and the time up to which it reflects every commit.
 *
 * @param loadTick when the load began, if the source is {@link Source#LOADER}
 */
record Answer(Entry entry, long asOf, Source source, long loadTick) {}
