package dev.freshet.spring.internal.codec;

import static java.util.stream.Collectors.joining;

import dev.freshet.core.TextDigest;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.core.ResolvableType;
import org.springframework.util.ReflectionUtils;

/**
 * Describes the classes that values are made of, so that a class which has changed is not filled
 * from old bytes.
 */
public final class ClassShapes {
  private ClassShapes() {}

  public static boolean isFromJdk(Class<?> type) {
    return type.getClassLoader() == null || type.getName().startsWith("java.");
  }

  /**
   * Returns the instance fields of a class and its superclasses, without those that the JDK
   * declares.
   */
  public static List<Field> fieldsOf(Class<?> type) {
    List<Field> fields = new ArrayList<>();
    ReflectionUtils.doWithFields(
        type,
        fields::add,
        field -> !Modifier.isStatic(field.getModifiers()) && !isFromJdk(field.getDeclaringClass()));
    return fields;
  }

  static boolean isTransient(Field field) {
    return Modifier.isTransient(field.getModifiers());
  }

  /**
   * Returns a type's class, with those of its type arguments, its fields and its permitted
   * subclasses, at any depth.
   */
  static Set<Class<?>> declaredBy(ResolvableType type) {
    Set<Class<?>> classes = new HashSet<>();
    addDeclared(type, classes, new HashSet<>());
    return classes;
  }

  /**
   * Returns a hash that changes with the name or the type of any field that the type declares, at
   * any depth.
   */
  static long digestOf(ResolvableType type) {
    return TextDigest.hash(
        declaredBy(type).stream()
            .filter(each -> !isFromJdk(each) && !each.isEnum())
            .flatMap(ClassShapes::describe)
            .sorted()
            .collect(joining("\n")));
  }

  private static Stream<String> describe(Class<?> type) {
    return Stream.concat(
            Stream.of("extends " + type.getGenericSuperclass()),
            fieldsOf(type).stream()
                .filter(field -> !isTransient(field))
                .map(field -> field.getName() + " " + field.getGenericType().getTypeName()))
        .map(part -> type.getName() + " " + part);
  }

  private static void addDeclared(ResolvableType type, Set<Class<?>> classes, Set<Object> seen) {
    Class<?> raw = type.resolve();
    if (raw == null || !seen.add(List.of(type.getType(), raw))) {
      return;
    }
    addDeclared(type.getComponentType(), classes, seen);
    for (ResolvableType argument : type.getGenerics()) {
      addDeclared(argument, classes, seen);
    }
    classes.add(raw);
    if (!isFromJdk(raw)) {
      addDeclared(type.getSuperType(), classes, seen);
      for (Class<?> subclass : raw.isSealed() ? raw.getPermittedSubclasses() : new Class<?>[0]) {
        addDeclared(ResolvableType.forClass(subclass), classes, seen);
      }
      fieldsOf(raw).stream()
          .filter(field -> !isTransient(field))
          .forEach(field -> addDeclared(ResolvableType.forField(field), classes, seen));
    }
  }
}
