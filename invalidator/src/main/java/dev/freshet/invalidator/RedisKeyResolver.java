package dev.freshet.invalidator;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Maps;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.EvictRule;
import dev.freshet.core.settings.Fingerprint;
import java.util.Map;

/**
 * Maps the name in an invalidation to the Redis key to delete: a cache entry's key, or the key that
 * an {@code evict} rule's template renders.
 */
final class RedisKeyResolver {
  private final String deployment;
  private final Map<Fingerprint, EvictRule> rules;

  RedisKeyResolver(DeploymentSettings deployment) {
    this.deployment = deployment.name();
    this.rules = Maps.uniqueIndex(deployment.rules(), rule -> rule.cache().fingerprint());
  }

  /**
   * A name from a rule that is missing from these settings is treated as a cache entry's name. No
   * such key exists, so deleting it does nothing.
   */
  byte[] keyOf(EntryName name) {
    EvictRule rule = rules.isEmpty() ? null : rules.get(name.fingerprint());
    return rule == null
        ? name.redisKey(deployment)
        : rule.template().render(name.parts()).getBytes(UTF_8);
  }
}
