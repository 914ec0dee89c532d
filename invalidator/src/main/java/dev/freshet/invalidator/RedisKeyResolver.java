package dev.freshet.invalidator;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Maps;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.EvictRule;
import dev.freshet.core.settings.Fingerprint;
import java.util.Map;

/** Tells which Redis key an invalidation stands for: an entry's, or the one that a rule renders. */
final class RedisKeyResolver {
  private final String deployment;
  private final Map<Fingerprint, EvictRule> rules;

  RedisKeyResolver(DeploymentSettings deployment) {
    this.deployment = deployment.name();
    this.rules = Maps.uniqueIndex(deployment.rules(), rule -> rule.cache().fingerprint());
  }

  /** A rule that these settings lack counts as a cache, under whose names nothing lies. */
  byte[] keyOf(EntryName name) {
    EvictRule rule = rules.isEmpty() ? null : rules.get(name.fingerprint());
    return rule == null
        ? name.redisKey(deployment)
        : rule.template().render(name.parts()).getBytes(UTF_8);
  }
}
