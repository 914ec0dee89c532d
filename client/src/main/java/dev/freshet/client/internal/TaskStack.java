package dev.freshet.client.internal;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The classes on the current thread's stack, searched for work that a loader on another thread has
 * handed over. Java does not record who submitted a task, so this is a guess that errs towards a
 * match. A false match costs one read of the database.
 *
 * <p>A loader's <em>collaborators</em> are its own class, and the application's types that it holds
 * in fields, directly or through each other. A type is the application's if its package begins with
 * the same two names as the loader's, such as {@code com.example}.
 */
public final class TaskStack {
  private static final String SPRING_ASYNC =
      "org.springframework.aop.interceptor.AsyncExecutionInterceptor";
  private static final Pattern PACKAGE_ROOT = Pattern.compile("(?:[^.]++\\.){0,2}");

  private static final StackWalker STACK =
      StackWalker.getInstance(
          Set.of(StackWalker.Option.RETAIN_CLASS_REFERENCE, StackWalker.Option.SHOW_HIDDEN_FRAMES));

  private static final ClassValue<Set<Class<?>>> COLLABORATORS =
      new ClassValue<>() {
        @Override
        protected Set<Class<?>> computeValue(Class<?> loader) {
          String root =
              PACKAGE_ROOT.matcher(loader.getName()).results().findFirst().orElseThrow().group();
          Set<Class<?>> found = new HashSet<>();
          addCollaborators(loader, root, found);
          return Set.copyOf(found);
        }
      };

  /**
   * The class in which a lambda or an inner class is written. For any other class, that class
   * itself.
   */
  private static final ClassValue<Class<?>> WRITTEN_IN =
      new ClassValue<>() {
        @Override
        protected Class<?> computeValue(Class<?> type) {
          int lambda = type.getName().indexOf("$$Lambda");
          try {
            return lambda > 0
                ? Class.forName(
                    type.getName().substring(0, lambda),
                    /* initialize= */ false,
                    type.getClassLoader())
                : requireNonNullElse(type.getEnclosingClass(), type);
          } catch (ClassNotFoundException | LinkageError unreadable) {
            return type;
          }
        }
      };

  /** The innermost frame's class is first. */
  private final List<Class<?>> classes = new ArrayList<>();

  private final boolean runsTask;

  /** Walks the current thread's stack, which takes tens of microseconds. */
  public TaskStack() {
    STACK.forEach(frame -> classes.add(frame.getDeclaringClass()));
    runsTask =
        classes.stream().anyMatch(type -> type.getPackageName().equals("java.util.concurrent"));
  }

  /** False on a thread that runs no executor's tasks, such as a web server's. */
  public boolean runsTask() {
    return runsTask;
  }

  /**
   * Whether the thread is running a lambda, an inner class or an {@code @Async} method of one of a
   * loader's collaborators.
   *
   * @param loader the class of the loader, or of the bean whose method loads
   */
  public boolean mayWorkFor(Class<?> loader) {
    Set<Class<?>> collaborators = COLLABORATORS.get(loader);
    boolean async = classes.stream().anyMatch(type -> type.getName().equals(SPRING_ASYNC));
    for (Class<?> running : runsTask ? classes : outermostOutsideJdk()) {
      Class<?> host = WRITTEN_IN.get(running);
      boolean nested = host != running && running != loader;
      if ((nested && isCollaborator(host, collaborators))
          || (async && isCollaborator(running, collaborators))) {
        return true;
      }
    }
    return false;
  }

  /** A thread that a loader has started has the loader's code directly on top of the JDK's. */
  private List<Class<?>> outermostOutsideJdk() {
    return classes.stream()
        .filter(type -> type.getClassLoader() != null)
        .reduce((inner, outer) -> outer)
        .stream()
        .toList();
  }

  /** A field of an interface's type may hold any class that implements it. */
  private static boolean isCollaborator(Class<?> type, Set<Class<?>> collaborators) {
    return collaborators.contains(type)
        || (type.getSuperclass() != null && collaborators.contains(type.getSuperclass()))
        || Stream.of(type.getInterfaces()).anyMatch(each -> isCollaborator(each, collaborators));
  }

  private static void addCollaborators(@Nullable Class<?> type, String root, Set<Class<?>> found) {
    if (type == null
        || type.getClassLoader() == null
        || !type.getName().startsWith(root)
        || !found.add(type)) {
      return;
    }
    addCollaborators(type.getSuperclass(), root, found);
    if (type.isHidden() || type.isAnonymousClass()) {
      addCollaborators(WRITTEN_IN.get(type), root, found);
    }
    try {
      Stream.of(type.getDeclaredFields())
          .forEach(field -> addCollaborators(field.getType(), root, found));
    } catch (LinkageError fieldOfAbsentType) {
      // A class may declare a field for an optional library. Its other fields cannot be listed
      // then.
    }
  }
}
