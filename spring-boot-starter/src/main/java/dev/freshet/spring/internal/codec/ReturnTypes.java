package dev.freshet.spring.internal.codec;

import java.lang.reflect.Method;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** Finds the type of the values that a cached method stores, and remembers it. Thread-safe. */
public final class ReturnTypes {
  private static final ResolvableType UNKNOWN = ResolvableType.forClass(Object.class);

  private final Map<BeanMethod, ResolvableType> types = new ConcurrentHashMap<>();
  private final DeserializationAllowList allowList;
  private final UnversionedEntityReporter entities = new UnversionedEntityReporter();

  private record BeanMethod(Class<?> bean, Method method) {}

  /** The classes that each type declares are added to {@code allowList}. */
  public ReturnTypes(DeserializationAllowList allowList) {
    this.allowList = allowList;
  }

  /** Returns {@code Object} if the application called the cache directly. */
  public ResolvableType of(@Nullable MethodInvocation call) {
    if (call == null) {
      return UNKNOWN;
    }
    Object bean = call.getThis();
    return types.computeIfAbsent(
        new BeanMethod(
            bean == null ? call.getMethod().getDeclaringClass() : bean.getClass(),
            call.getMethod()),
        this::resolve);
  }

  /** Spring takes a value out of its {@code Optional} before it stores the value. */
  private ResolvableType resolve(BeanMethod called) {
    ResolvableType returned =
        ResolvableType.forMethodReturnType(
            AopUtils.getMostSpecificMethod(called.method(), called.bean()), called.bean());
    ResolvableType stored = returned.toClass() == Optional.class ? returned.getGeneric() : returned;
    Set<Class<?>> declared = ClassShapes.declaredBy(stored);
    declared.forEach(allowList::add);
    entities.check(called.method(), declared);
    return stored.toClass().isPrimitive()
        ? ResolvableType.forClass(ClassUtils.resolvePrimitiveIfNecessary(stored.toClass()))
        : stored;
  }
}
