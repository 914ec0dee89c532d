package dev.freshet.spring;

import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The properties under {@code freshet}.
 *
 * @param enabled Whether Freshet serves the cache annotations. If not, they use only caches whose
 *     entries are known to expire.
 * @param settings Location of the settings file that the Freshet server reads too. Without a file,
 *     the settings are the other properties under freshet.
 */
@ConfigurationProperties("freshet")
public record FreshetProperties(
    @DefaultValue("true") boolean enabled,
    @DefaultValue("classpath:freshet.yaml") String settings) {}
