package dev.freshet.cdc.database;

import dev.freshet.core.settings.TableName;
import java.util.Optional;

/**
 * Whether one table could be a {@code table} cache as it stands.
 *
 * @param obstacle why not; empty if it could
 */
public record TableEligibility(TableName table, Optional<String> obstacle) {}
