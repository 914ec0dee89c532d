package dev.freshet.spring.internal.jdbc;

import static dev.freshet.spring.internal.jdbc.DatabaseViewDetector.isNamed;

import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.TableDependency;
import jakarta.persistence.CacheRetrieveMode;
import jakarta.persistence.PersistenceException;
import java.sql.Connection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.hibernate.CacheMode;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.CollectionKey;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.EntityKey;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.engine.spi.Status;
import org.hibernate.persister.entity.AbstractEntityPersister;
import org.hibernate.persister.entity.EntityPersister;
import org.jspecify.annotations.Nullable;
import org.springframework.orm.jpa.EntityManagerHolder;

/**
 * A Hibernate session that Spring has bound to this thread. A session returns the entities that it
 * already holds, however old they are, even from a query that reads their rows again.
 */
public record HibernateSession(SessionImplementor session) implements OrmSession {
  private static final String RETRIEVE_MODE = "jakarta.persistence.cache.retrieveMode";

  /** For these types, two ids name the same row only if they are equal in Java. */
  private static final Set<Class<?>> EXACT_IDS = Set.of(Integer.class, Long.class, UUID.class);

  static Optional<OrmSession> of(Object resource) {
    return resource instanceof EntityManagerHolder holder
            && holder.getEntityManager().getDelegate() instanceof SessionImplementor session
        ? Optional.of(new HibernateSession(session))
        : Optional.empty();
  }

  /**
   * Avoids {@code isDirty}, which in Hibernate 6 cascades, and so would persist half-built
   * entities.
   */
  @Override
  public boolean hasPendingChanges() {
    var context = session.getPersistenceContextInternal();
    AtomicBoolean collections = new AtomicBoolean();
    context.forEachCollectionEntry(
        (collection, entry) -> collections.compareAndSet(false, collection.isDirty()), false);
    return collections.get()
        || context.isFlushing()
        || Stream.of(context.reentrantSafeEntityEntries())
            .anyMatch(held -> isChanged(held.getKey(), held.getValue()));
  }

  @Override
  public boolean holdsRowsOf(CacheSettings cache, List<Object> key, DatabaseViewDetector views) {
    Set<?> entities = session.getStatistics().getEntityKeys();
    Set<?> collections = session.getStatistics().getCollectionKeys();
    if (cache.isObserved()) {
      // The session would return any of them without a statement, which could not be observed.
      return !entities.isEmpty() || !collections.isEmpty();
    }
    return cache.dependencies().stream()
            .anyMatch(
                dependency ->
                    entities.stream()
                            .anyMatch(
                                each -> mayContributeToValue((EntityKey) each, dependency, key))
                        || collections.stream()
                            .anyMatch(
                                each -> mayContributeToValue((CollectionKey) each, dependency)))
        || entities.stream()
            .map(each -> ((EntityKey) each).getPersister())
            .distinct()
            .anyMatch(persister -> hidesItsTables(persister, views))
        || collections.stream()
            .flatMap(each -> Stream.of(loadedTablesOf((CollectionKey) each)))
            .anyMatch(table -> hidesItsTables(table, views));
  }

  @Override
  public boolean isConnected() {
    return session.getJdbcCoordinator().getLogicalConnection().isPhysicallyConnected();
  }

  @Override
  public Optional<Connection> idleConnection() {
    return !session.isTransactionInProgress() && isConnected()
        ? Optional.of(connection())
        : Optional.empty();
  }

  @Override
  public Optional<Object> tenant() {
    return Optional.ofNullable(session.getTenantIdentifierValue());
  }

  @Override
  public Runnable bypassSecondLevelCache() {
    return bypassCaches(session);
  }

  private Connection connection() {
    return session.getJdbcCoordinator().getLogicalConnection().getPhysicalConnection();
  }

  /** A view, a subselect or a formula may read any table. */
  private boolean hidesItsTables(EntityPersister persister, DatabaseViewDetector views) {
    return (persister instanceof AbstractEntityPersister mapped && mapped.hasFormulaProperties())
        || Stream.of(persister.getPropertySpaces()).anyMatch(table -> hidesItsTables(table, views));
  }

  private boolean hidesItsTables(String table, DatabaseViewDetector views) {
    return table.stripLeading().startsWith("(") || views.mayBeView(table, this::connection);
  }

  private boolean isChanged(Object entity, EntityEntry entry) {
    if (entry.getStatus() == Status.READ_ONLY || entry.getStatus() == Status.LOADING) {
      return false;
    }
    Object[] loaded = entry.getLoadedState();
    if (entry.getStatus() != Status.MANAGED || !entry.isExistsInDatabase() || loaded == null) {
      return true;
    }
    Object[] now = entry.getPersister().getValues(entity);
    try {
      return IntStream.range(0, now.length).anyMatch(i -> isReplaced(loaded[i], now[i]))
          || entry.getPersister().findDirty(now, loaded, entity, session) != null;
    } catch (PersistenceException unfinished) {
      // Such as a reference to an entity that the application has yet to persist.
      return true;
    }
  }

  @SuppressWarnings("ReferenceEquality") // Equality would load the collection.
  private static boolean isReplaced(@Nullable Object loaded, @Nullable Object now) {
    return loaded instanceof PersistentCollection && loaded != now;
  }

  private static boolean mayContributeToValue(
      EntityKey entity, TableDependency dependency, List<Object> key) {
    String[] tables = entity.getPersister().getPropertySpaces();
    return includes(tables, dependency)
        && !(tables.length == 1 && belongsToAnotherKey(entity, dependency, key));
  }

  private boolean mayContributeToValue(CollectionKey key, TableDependency dependency) {
    return includes(loadedTablesOf(key), dependency);
  }

  private String[] loadedTablesOf(CollectionKey key) {
    PersistentCollection<?> collection = session.getPersistenceContextInternal().getCollection(key);
    return collection != null && collection.wasInitialized()
        ? session
            .getFactory()
            .getMappingMetamodel()
            .getCollectionDescriptor(key.getRole())
            .getCollectionSpaces()
        : new String[0];
  }

  private static boolean belongsToAnotherKey(
      EntityKey entity, TableDependency dependency, List<Object> key) {
    Object id = entity.getIdentifier();
    return dependency.key() instanceof TableDependency.KeyColumns columns
        && columns.names().size() == 1
        && entity.getPersister() instanceof AbstractEntityPersister persister
        && EXACT_IDS.contains(id.getClass())
        && isNamed(persister.getIdentifierColumnNames()[0], columns.names().get(0))
        && id.getClass() == key.get(0).getClass()
        && !id.equals(key.get(0));
  }

  private static boolean includes(String[] tables, TableDependency dependency) {
    return Stream.of(tables).anyMatch(table -> isNamed(table, dependency.table().table()));
  }

  /**
   * Makes a session skip its second-level and query caches, and returns an action that undoes this.
   */
  public static Runnable bypassCaches(SessionImplementor session) {
    if (!hasCaches(session)) {
      return () -> {};
    }
    // Queries follow the session's cache mode, whereas `find` follows the property.
    CacheMode mode = session.getCacheMode();
    Object property =
        Objects.requireNonNullElse(
            session.getProperties().get(RETRIEVE_MODE), CacheRetrieveMode.USE);
    session.setProperty(RETRIEVE_MODE, CacheRetrieveMode.BYPASS);
    session.setCacheMode(mode.isPutEnabled() ? CacheMode.PUT : CacheMode.IGNORE);
    return () -> {
      if (session.isOpen()) {
        session.setProperty(RETRIEVE_MODE, property);
        session.setCacheMode(mode);
      }
    };
  }

  public static boolean hasCaches(SessionImplementor session) {
    var options = session.getFactory().getSessionFactoryOptions();
    return options.isSecondLevelCacheEnabled() || options.isQueryCacheEnabled();
  }
}
