package dev.freshet.client.internal.analysis;

import dev.freshet.client.internal.sql.FromItem.NamedRelation;
import dev.freshet.client.internal.sql.ParsedStatement;
import dev.freshet.client.internal.sql.RefusedSqlException;
import dev.freshet.client.internal.sql.SqlParser;
import dev.freshet.client.internal.sql.SqlSyntax;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.watch.WatchedRelation;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Gathers the tables that a statement reads, in its own text and through views. */
final class OccurrenceFinder {
  /** The limit on the views that one statement expands. It also ends a cycle of views. */
  private static final int MAX_VIEWS = 64;

  private static final int MAX_OCCURRENCES = 512;

  private final AnalysisContext context;
  private final SqlParser parser;
  private final StatementClassifier classifier;
  private final DeclaredTables declared;
  private final RelationResolver relations;
  private final List<TableOccurrence> occurrences = new ArrayList<>();
  private final List<WatchedRelation> views = new ArrayList<>();

  OccurrenceFinder(
      AnalysisContext context,
      SqlParser parser,
      StatementClassifier classifier,
      DeclaredTables declared) {
    this.context = context;
    this.parser = parser;
    this.classifier = classifier;
    this.declared = declared;
    this.relations = new RelationResolver(context, declared);
  }

  /** Binds and classifies the statement, and then each view that it reaches. */
  List<TableOccurrence> find(String sql, List<@Nullable Object> parameters) {
    SqlSyntax session = context.scope().syntax();
    ParsedStatement statement = parser.parse(sql, session, !parameters.isEmpty());
    if (statement.placeholders() != parameters.size()) {
      throw new RefusedSqlException("its number of parameters");
    }
    bind(statement, parameters, /* inView= */ false);
    // The server printed the definitions, under its default settings.
    SqlSyntax printed =
        new SqlSyntax(
            session.dialect(), !context.isPostgres(), Set.of(), session.foldsTableNames());
    int characters = 0;
    for (int i = 0; i < views.size(); i++) {
      String definition = views.get(i).definition();
      characters += definition.length();
      if (i >= MAX_VIEWS || characters > SqlParser.MAX_LENGTH) {
        throw new RefusedSqlException("the number or the length of its views");
      }
      ParsedStatement view = parser.parse(definition, printed, /* placeholders= */ false);
      if (view.queries().size() != 1) {
        throw new RefusedSqlException("a view whose definition is hidden");
      }
      bind(view, List.of(), /* inView= */ true);
    }
    return occurrences;
  }

  List<TableName> views() {
    return views.stream().map(WatchedRelation::name).toList();
  }

  List<TableName> passedOver() {
    return relations.passedOver();
  }

  StatementClassifier classifier() {
    return classifier;
  }

  /** Records that a relation is read. Returns null for a view or a temporary table. */
  @Nullable TableOccurrence add(
      NamedRelation name, boolean inView, BooleanSupplier surelyReadable) {
    WatchedRelation relation = relations.resolve(name, inView).orElse(null);
    if (relation == null) {
      return null;
    } else if (relation.kind() == WatchedRelation.RelationKind.VIEW) {
      views.add(relation);
      return null;
    } else if (occurrences.size() >= MAX_OCCURRENCES) {
      throw new RefusedSqlException("its number of tables");
    }
    TableOccurrence occurrence =
        new TableOccurrence(relation, declared.knownColumns(relation), surelyReadable);
    occurrences.add(occurrence);
    return occurrence;
  }

  private void bind(ParsedStatement text, List<@Nullable Object> parameters, boolean inView) {
    ConditionBinder conditions =
        new ConditionBinder(
            context, new ConstantEvaluator(parameters, context.isPostgres(), inView));
    QueryBinder binder = new QueryBinder(context, this, conditions, inView);
    text.queries().forEach(query -> binder.bind(query, null));
    classifier.classify(text, parameters, conditions.texts());
  }
}
