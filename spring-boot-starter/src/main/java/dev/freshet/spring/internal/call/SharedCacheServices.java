package dev.freshet.spring.internal.call;

import dev.freshet.spring.internal.codec.ReturnTypes;
import dev.freshet.spring.internal.jdbc.ConnectionRouteTracker;
import dev.freshet.spring.internal.jdbc.ConnectionSettingsReader;
import dev.freshet.spring.internal.jdbc.DataSourceOriginInspector;
import dev.freshet.spring.internal.jdbc.DatabaseViewDetector;
import io.micrometer.observation.ObservationRegistry;

/**
 * The objects that all of one application's caches share to track loads, and to decide whether a
 * load may be stored.
 *
 * @param traces does nothing unless tracing is on
 */
public record SharedCacheServices(
    CachedCallStack calls,
    DataSourceOriginInspector dataSources,
    ConnectionRouteTracker routes,
    ConnectionSettingsReader connectionSettings,
    DatabaseViewDetector views,
    ReturnTypes returnTypes,
    ObservationRegistry traces) {}
