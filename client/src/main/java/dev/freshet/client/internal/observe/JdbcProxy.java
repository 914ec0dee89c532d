package dev.freshet.client.internal.observe;

import dev.freshet.core.watch.FindingKind;
import dev.freshet.core.watch.LoadFinding;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.sql.SQLException;
import java.sql.Wrapper;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The handler of a proxy that passes each call on to a JDBC object, unless a subclass steps in. */
abstract class JdbcProxy implements InvocationHandler {
  static final Object[] NO_ARGUMENTS = {};

  /**
   * The constructor of the proxy for each class of target, which is slow to look up. A proxy keeps
   * the interfaces of drivers and frameworks, to which applications cast.
   */
  private static final ClassValue<Constructor<?>> CONSTRUCTORS =
      new ClassValue<>() {
        @Override
        protected Constructor<?> computeValue(Class<?> type) {
          Set<Class<?>> found = new LinkedHashSet<>();
          addInterfaces(type, found);
          Object sample =
              Proxy.newProxyInstance(
                  type.getClassLoader(),
                  found.toArray(Class<?>[]::new),
                  (proxy, method, arguments) -> null);
          return sample.getClass().getConstructors()[0];
        }
      };

  private final Wrapper target;

  JdbcProxy(Wrapper target) {
    this.target = target;
  }

  /** Handles any call but those of {@link Object} and {@link Wrapper}. */
  abstract @Nullable Object handle(Object proxy, Method method, Object[] arguments)
      throws Throwable;

  /** Returns the connection that a query through this object would use. */
  abstract ObservedConnection connection();

  @Override
  public final @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] given)
      throws Throwable {
    Object[] arguments = given == null ? NO_ARGUMENTS : given;
    Class<?> declaredBy = method.getDeclaringClass();
    if (declaredBy == Object.class) {
      return switch (method.getName()) {
        case "equals" -> isSame(proxy, arguments[0]);
        case "hashCode" -> System.identityHashCode(proxy);
        default -> target.toString();
      };
    } else if (arguments.length == 1 && arguments[0] instanceof Class<?> type) {
      if (method.getName().equals("unwrap")) {
        return unwrap(proxy, type);
      } else if (method.getName().equals("isWrapperFor")) {
        return type == ObservedConnection.class
            || type.isInstance(proxy)
            || target.isWrapperFor(type);
      }
    }
    if (method.getName().equals("getCopyAPI") && !declaredBy.getPackageName().equals("java.sql")) {
      noteUnobserved();
    }
    return handle(proxy, method, arguments);
  }

  final Object newProxy() {
    try {
      return CONSTRUCTORS.get(target.getClass()).newInstance(this);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("A proxy of exported interfaces has a public constructor", e);
    }
  }

  final @Nullable Object pass(Method method, Object[] arguments) throws Throwable {
    ObservedThread thread = ObservedThread.enterJdbc();
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw e.getCause();
    } finally {
      ObservedThread.leaveJdbc(thread);
    }
  }

  /** Whether a wrapper nearer to the driver observes this object. That wrapper sees more. */
  static boolean isObservedWithin(Wrapper object) {
    try {
      return object.isWrapperFor(ObservedConnection.class);
    } catch (SQLException | RuntimeException cannotTell) {
      return false;
    }
  }

  private Object unwrap(Object proxy, Class<?> type) throws SQLException {
    if (type == ObservedConnection.class) {
      return isObservedWithin(target) ? target.unwrap(type) : connection();
    }
    Object inner = target.unwrap(type);
    // Spring's own interfaces are asked for in order to compare connections, and not to use them.
    if (type.getName().startsWith("org.springframework.")) {
      return inner;
    } else if (isSame(target, inner) && type.getPackageName().equals("java.sql")) {
      return proxy;
    }
    noteUnobserved();
    return inner;
  }

  private void noteUnobserved() {
    connection().history().noteUnobservedAccess();
    ObservedThread.report(
        load ->
            load.note(
                new LoadFinding(FindingKind.UNOBSERVED_SQL, "", "the driver's own interface")));
  }

  @SuppressWarnings("ReferenceEquality") // JDBC objects are told apart by identity.
  private static boolean isSame(Object proxy, @Nullable Object other) {
    return proxy == other;
  }

  private static void addInterfaces(@Nullable Class<?> type, Set<Class<?>> found) {
    if (type == null) {
      return;
    }
    if (type.isInterface()
        && !type.isSealed()
        && Modifier.isPublic(type.getModifiers())
        && type.getModule().isExported(type.getPackageName())) {
      found.add(type);
    }
    addInterfaces(type.getSuperclass(), found);
    Stream.of(type.getInterfaces()).forEach(each -> addInterfaces(each, found));
  }
}
