package dev.freshet.client.internal.analysis;

import dev.freshet.client.internal.sql.SqlSyntax;
import dev.freshet.core.watch.WatchCatalog;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a statement is analysed against.
 *
 * @param searchPath the schemas in which an unqualified name is looked for, in order; on MySQL, the
 *     default database, if there is one
 * @param temporaryTables the names of the temporary tables that the session may have
 * @param catalog null if nothing is watched, or Redis has no catalog
 * @param declaration null for an observed cache
 */
public record AnalysisScope(
    SqlSyntax syntax,
    List<String> searchPath,
    Set<String> temporaryTables,
    @Nullable WatchCatalog catalog,
    @Nullable LoadDeclaration declaration) {}
