package dev.freshet.spring;

import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The properties under {@code freshet.tracing}.
 *
 * @param enabled Whether each read and each load of a cached method is a Micrometer observation.
 */
@ConfigurationProperties("freshet.tracing")
record TracingProperties(@DefaultValue("false") boolean enabled) {}
