package dev.freshet.spring;

import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The property under {@code freshet} that concerns routing data sources.
 *
 * @param separateRoutes Whether each route of a routing data source has entries of its own. Turn it
 *     off only if all routes lead to the same rows, as a primary and its replicas do.
 */
@ConfigurationProperties("freshet")
record RoutingProperties(@DefaultValue("true") boolean separateRoutes) {}
