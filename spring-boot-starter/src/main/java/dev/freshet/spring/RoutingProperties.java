package dev.freshet.spring;

import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The properties under {@code freshet} that concern data sources.
 *
 * @param separateRoutes Whether each route of a routing data source has entries of its own. Turn it
 *     off only if all routes lead to the same rows, as a primary and its replicas do.
 * @param observe Whether each DataSource bean is wrapped, so that Freshet sees the SQL of cached
 *     methods.
 */
@ConfigurationProperties("freshet")
record RoutingProperties(
    @DefaultValue("true") boolean separateRoutes, @DefaultValue("true") boolean observe) {}
