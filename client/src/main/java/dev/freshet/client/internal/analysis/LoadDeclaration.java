package dev.freshet.client.internal.analysis;

import dev.freshet.core.key.KeyShape;
import dev.freshet.core.key.KeyType;
import dev.freshet.core.settings.CacheSettings;
import java.util.List;

/**
 * What a declared cache says about the load that is being observed.
 *
 * @param shape the types of the key's parts, which are {@link KeyType#ANY} until a mark gives them
 * @param keys for each key that is being loaded, the Java values of its parts, without {@code vary}
 */
public record LoadDeclaration(CacheSettings cache, KeyShape shape, List<List<?>> keys) {}
