package dev.freshet.client.internal.observe;

import static java.util.stream.Collectors.toSet;

import java.lang.reflect.Field;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The classes that a loader may hand work over through: its own, and the application's classes that
 * it holds in fields, directly or through each other. A class is the application's if its package
 * begins like the loader's, as with {@code com.example} or {@code shop}. A field of an interface's
 * type stands for each class that implements it.
 */
final class LoaderCollaborators {
  private static final Pattern PACKAGE_ROOT = Pattern.compile("(?:[^.]{1,3}\\.)?(?:[^.]++\\.)?");

  // These keep only the JDK's types with a class. One of Freshet's would keep Freshet's class
  // loader alive.
  private static final ClassValue<Set<Class<?>>> OWN_CLASSES =
      cached(LoaderCollaborators::ownClassesOf);
  private static final ClassValue<Set<Class<?>>> FIELD_TYPES =
      cached(LoaderCollaborators::fieldTypesOf);
  private static final ClassValue<Set<Class<?>>> ENCLOSING_CLASSES =
      cached(LoaderCollaborators::enclosingClassesOf);

  private final Class<?> loader;

  LoaderCollaborators(Class<?> loader) {
    this.loader = loader;
  }

  /** Whether a class is a lambda or an inner class that is written in one of the collaborators. */
  boolean wrote(Class<?> running) {
    for (Class<?> author :
        running == loader ? Set.<Class<?>>of() : ENCLOSING_CLASSES.get(running)) {
      if (OWN_CLASSES.get(loader).contains(author)) {
        return true;
      }
      for (Class<?> held : FIELD_TYPES.get(loader)) {
        if (held.isAssignableFrom(author) && isApplications(held, loader)) {
          return true;
        }
      }
    }
    return false;
  }

  /** Whether one of the collaborators has a field that an object of this class fits. */
  boolean mayHold(Class<?> type) {
    return FIELD_TYPES.get(loader).stream().anyMatch(held -> held.isAssignableFrom(type));
  }

  /**
   * Returns a class and its superclasses. A lambda or an anonymous class also has those of the
   * classes around it.
   */
  private static Set<Class<?>> ownClassesOf(Class<?> type) {
    Stream<Class<?>> around =
        type.isHidden() || type.isAnonymousClass()
            ? enclosingClassesOf(type).stream().limit(1)
            : Stream.empty();
    return Stream.concat(Stream.of(type), around)
        .flatMap(
            each ->
                Stream.<Class<?>>iterate(
                    each,
                    parent -> parent != null && parent.getClassLoader() != null,
                    Class::getSuperclass))
        .collect(toSet());
  }

  private static Set<Class<?>> fieldTypesOf(Class<?> loader) {
    Set<Class<?>> found = new HashSet<>();
    Deque<Class<?>> holders = new ArrayDeque<>(ownClassesOf(loader));
    while (!holders.isEmpty()) {
      for (Field field : fieldsOf(holders.pop())) {
        Class<?> type = field.getType();
        if (type.getClassLoader() != null
            && !type.getName().startsWith("java")
            && found.add(type)
            && isApplications(type, loader)) {
          holders.addAll(ownClassesOf(type));
        }
      }
    }
    return found;
  }

  private static Field[] fieldsOf(Class<?> type) {
    try {
      return type.getDeclaredFields();
    } catch (LinkageError fieldOfAbsentType) {
      // A class may declare a field for an optional library. Its other fields cannot be listed
      // then.
      return new Field[0];
    }
  }

  /** Returns the classes in which a lambda or an inner class is written, the nearest first. */
  private static Set<Class<?>> enclosingClassesOf(Class<?> type) {
    Set<Class<?>> found = new LinkedHashSet<>();
    int lambda = type.getName().indexOf("$$Lambda");
    try {
      Class<?> around =
          lambda > 0
              ? Class.forName(
                  type.getName().substring(0, lambda),
                  /* initialize= */ false,
                  type.getClassLoader())
              : type.getEnclosingClass();
      for (; around != null; around = around.getEnclosingClass()) {
        found.add(around);
      }
    } catch (ClassNotFoundException | LinkageError unreadable) {
      // A generated class need not be written anywhere.
    }
    return found;
  }

  private static boolean isApplications(Class<?> type, Class<?> loader) {
    Matcher root = PACKAGE_ROOT.matcher(loader.getName());
    return root.lookingAt() && type.getName().startsWith(root.group());
  }

  private static ClassValue<Set<Class<?>>> cached(Function<Class<?>, Set<Class<?>>> compute) {
    return new ClassValue<>() {
      @Override
      protected Set<Class<?>> computeValue(Class<?> type) {
        return compute.apply(type);
      }
    };
  }
}
