package dev.freshet.client.internal;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Collections;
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

  private static final ClassValue<FrameClass> FRAME_CLASSES =
      new ClassValue<>() {
        @Override
        protected FrameClass computeValue(Class<?> type) {
          Class<?> author = writtenIn(type);
          return new FrameClass(
              type,
              type.getPackageName().equals("java.util.concurrent"),
              type.getName().equals(SPRING_ASYNC),
              supertypesOf(type).toList(),
              author == type ? List.of() : supertypesOf(author).toList());
        }
      };

  /**
   * What a search needs to know of a class on the stack. Each list has a class with its supertypes,
   * because a field of an interface's type may hold any class that implements it.
   *
   * @param authorTypes those of the class in which this lambda or inner class is written; empty for
   *     any other class
   */
  private record FrameClass(
      Class<?> type,
      boolean runsTasks,
      boolean runsAsyncMethods,
      List<Class<?>> ownTypes,
      List<Class<?>> authorTypes) {}

  /** The innermost frame is first. */
  private final List<FrameClass> frames = new ArrayList<>();

  private boolean runsTask;
  private boolean runsAsyncMethod;

  /** Walks the current thread's stack, which takes tens of microseconds. */
  public TaskStack() {
    STACK.forEach(frame -> add(FRAME_CLASSES.get(frame.getDeclaringClass())));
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
    for (FrameClass frame : runsTask ? frames : outermostOutsideJdk()) {
      if ((frame.type() != loader && !Collections.disjoint(collaborators, frame.authorTypes()))
          || (runsAsyncMethod && !Collections.disjoint(collaborators, frame.ownTypes()))) {
        return true;
      }
    }
    return false;
  }

  private void add(FrameClass frame) {
    frames.add(frame);
    runsTask |= frame.runsTasks();
    runsAsyncMethod |= frame.runsAsyncMethods();
  }

  /** A thread that a loader has started has the loader's code directly on top of the JDK's. */
  private List<FrameClass> outermostOutsideJdk() {
    return frames.stream()
        .filter(frame -> frame.type().getClassLoader() != null)
        .reduce((inner, outer) -> outer)
        .stream()
        .toList();
  }

  /**
   * Returns the class in which a lambda or an inner class is written. Any other class is returned
   * as it is.
   */
  private static Class<?> writtenIn(Class<?> type) {
    int lambda = type.getName().indexOf("$$Lambda");
    try {
      return lambda > 0
          ? Class.forName(
              type.getName().substring(0, lambda), /* initialize= */ false, type.getClassLoader())
          : requireNonNullElse(type.getEnclosingClass(), type);
    } catch (ClassNotFoundException | LinkageError unreadable) {
      return type;
    }
  }

  /** Returns a class and its supertypes, without the JDK's. */
  private static Stream<Class<?>> supertypesOf(@Nullable Class<?> type) {
    if (type == null || type.getClassLoader() == null) {
      return Stream.empty();
    }
    return Stream.concat(
        Stream.of(type),
        Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()))
            .flatMap(TaskStack::supertypesOf));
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
      addCollaborators(writtenIn(type), root, found);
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
