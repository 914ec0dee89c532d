package dev.freshet.server.command;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import com.google.common.collect.Streams;
import dev.freshet.core.redis.RedisAclRules;
import dev.freshet.core.settings.CacheDeclarations;
import dev.freshet.core.settings.EvictRule;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Redis's part of {@code freshet plan}.
 *
 * @param users each user's rules, for {@code ACL SETUSER}
 */
record RedisProvisioningPlan(Map<String, List<String>> users) {

  static RedisProvisioningPlan of(CacheDeclarations deployment) {
    String name = deployment.name();
    List<String> ownKeys = List.of(name + ":*");
    List<String> evicted =
        deployment.rules().stream().map(RedisProvisioningPlan::pattern).distinct().toList();
    return new RedisProvisioningPlan(
        ImmutableMap.of(
            name + "-app", rules(ownKeys, RedisAclRules.APPLICATION),
            name + "-server", rules(Iterables.concat(ownKeys, evicted), RedisAclRules.SERVER),
            name + "-inspector", rules(List.of("*"), RedisAclRules.INSPECTOR)));
  }

  String script() {
    return users.entrySet().stream()
        .map(user -> "ACL SETUSER " + user.getKey() + " " + String.join(" ", user.getValue()))
        .collect(
            joining(
                "\n",
"""
# For redis-cli, on every node, without these comments. Add >PASSWORD to each user.
# The users are for applications, for the freshet command, and for `freshet inspect`.
# With +slowlog|get and +config|get, `inspect` also reports slow commands and lazy freeing; but
# those rights show values and passwords to whoever holds them.
# From Redis 7.2 on, add +client|setinfo, or ACL LOG shows a harmless refusal for each connection.
""",
                ""));
  }

  /**
   * Replaces whitespace, control characters and quotes with the wildcard {@code ?}. An ACL pattern
   * cannot contain a space, and redis-cli interprets quotes.
   */
  private static String pattern(EvictRule rule) {
    return rule.template().glob().replaceAll("[\\s\\p{Cntrl}\"']", "?");
  }

  private static List<String> rules(Iterable<String> keys, List<String> commands) {
    return Streams.concat(Stream.of("on"), Streams.stream(keys).map("~"::concat), commands.stream())
        .toList();
  }
}
