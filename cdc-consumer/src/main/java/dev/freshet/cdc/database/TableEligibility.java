package dev.freshet.cdc.database;

import dev.freshet.core.settings.TableName;
import java.util.Optional;

/**
 * Whether one table could be a {@code table} cache without changes.
 *
 * @param obstacle why the table could not be cached; empty if it could
 */
public record TableEligibility(TableName table, Optional<String> obstacle) {}
