package dev.freshet.spring;

import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Dependency;
import jakarta.persistence.PersistenceException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.CollectionKey;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.EntityKey;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.engine.spi.Status;
import org.hibernate.persister.entity.AbstractEntityPersister;
import org.jspecify.annotations.Nullable;
import org.springframework.orm.jpa.EntityManagerHolder;

/**
 * A Hibernate session that Spring has bound to this thread. It answers with the entities that it
 * holds, however old, even to a query that reads their rows anew.
 */
record PersistenceContext(SessionImplementor session) {
  /** Two of these are the same key only if they are equal. */
  private static final Set<Class<?>> EXACT_IDS = Set.of(Integer.class, Long.class, UUID.class);

  static Optional<PersistenceContext> of(Object resource) {
    return resource instanceof EntityManagerHolder holder
            && holder.getEntityManager().getDelegate() instanceof SessionImplementor session
        ? Optional.of(new PersistenceContext(session))
        : Optional.empty();
  }

  /** Hibernate 6 answers {@code isDirty} by cascading, which would persist half-built entities. */
  boolean hasPendingChanges() {
    var context = session.getPersistenceContextInternal();
    AtomicBoolean collections = new AtomicBoolean();
    context.forEachCollectionEntry(
        (collection, entry) -> collections.compareAndSet(false, collection.isDirty()), false);
    return collections.get()
        || context.isFlushing()
        || Stream.of(context.reentrantSafeEntityEntries())
            .anyMatch(held -> isChanged(held.getKey(), held.getValue()));
  }

  /** Whether it holds rows that the value of this key may be made of. */
  boolean holdsRowsOf(CacheSettings cache, List<Object> key) {
    Set<?> entities = session.getStatistics().getEntityKeys();
    Set<?> collections = session.getStatistics().getCollectionKeys();
    return cache.dependencies().stream()
        .anyMatch(
            dependency ->
                entities.stream().anyMatch(each -> mayFeed((EntityKey) each, dependency, key))
                    || collections.stream()
                        .anyMatch(each -> mayFeed((CollectionKey) each, dependency)));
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

  private static boolean mayFeed(EntityKey entity, Dependency dependency, List<Object> key) {
    String[] tables = entity.getPersister().getPropertySpaces();
    return includes(tables, dependency)
        && !(tables.length == 1 && belongsToAnotherKey(entity, dependency, key));
  }

  private boolean mayFeed(CollectionKey key, Dependency dependency) {
    PersistentCollection<?> collection = session.getPersistenceContextInternal().getCollection(key);
    return collection != null
        && collection.wasInitialized()
        && includes(
            session
                .getFactory()
                .getMappingMetamodel()
                .getCollectionDescriptor(key.getRole())
                .getCollectionSpaces(),
            dependency);
  }

  private static boolean belongsToAnotherKey(
      EntityKey entity, Dependency dependency, List<Object> key) {
    Object id = entity.getIdentifier();
    return dependency.key() instanceof Dependency.Columns columns
        && columns.names().size() == 1
        && entity.getPersister() instanceof AbstractEntityPersister persister
        && EXACT_IDS.contains(id.getClass())
        && isNamed(persister.getIdentifierColumnNames()[0], columns.names().get(0))
        && id.getClass() == key.get(0).getClass()
        && !id.equals(key.get(0));
  }

  private static boolean includes(String[] tables, Dependency dependency) {
    return Stream.of(tables).anyMatch(table -> isNamed(table, dependency.table().table()));
  }

  /** Hibernate may qualify a name, quote it, or leave its case to the database. */
  private static boolean isNamed(String mapped, String name) {
    String plain = "." + mapped.replaceAll("[\"`]", "").toLowerCase(Locale.ROOT);
    return plain.endsWith("." + name.toLowerCase(Locale.ROOT));
  }
}
