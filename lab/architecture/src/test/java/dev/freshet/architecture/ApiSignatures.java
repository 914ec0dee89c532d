package dev.freshet.architecture;

import com.tngtech.archunit.core.domain.JavaClass;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * Describes the public API, with one line for each type, supertype and member. A line is the type's
 * name, a colon, and the full generic signature, so a change to a signature changes its line.
 */
final class ApiSignatures {
  private ApiSignatures() {}

  static List<String> ofShippedCode() {
    return ShippedCode.CLASSES.stream()
        .filter(type -> ShippedCode.API_PACKAGES.contains(type.getPackageName()))
        .map(JavaClass::reflect)
        .filter(ApiSignatures::isVisible)
        .flatMap(ApiSignatures::of)
        .sorted()
        .toList();
  }

  static Stream<String> of(Class<?> type) {
    Stream<String> supertypes =
        Stream.concat(
                Stream.ofNullable(type.getGenericSuperclass()),
                Arrays.stream(type.getGenericInterfaces()))
            .filter(supertype -> !supertype.equals(Object.class))
            .map(Type::getTypeName)
            .map(name -> "is a " + name);
    return Stream.of(
            Stream.of("type " + type.toGenericString()),
            supertypes,
            visible(type.getDeclaredConstructors()).map(Constructor::toGenericString),
            visible(type.getDeclaredMethods()).map(Method::toGenericString),
            visible(type.getDeclaredFields()).map(Field::toGenericString))
        .flatMap(lines -> lines)
        .map(line -> line.replace(type.getName() + ".", "").replace("synchronized ", ""))
        .map(line -> type.getName() + ": " + line);
  }

  /**
   * Returns what would break a program that was written for the released API: a line that is gone,
   * or a new abstract method, which the program's own implementations would lack.
   */
  static List<String> breakingChanges(List<String> released, List<String> current) {
    List<String> releasedTypes = released.stream().map(ApiSignatures::typeOf).toList();
    return Stream.concat(
            released.stream().filter(line -> !current.contains(line)).map("removed "::concat),
            current.stream()
                .filter(line -> line.matches(".*: (public|protected) abstract .*"))
                .filter(line -> releasedTypes.contains(typeOf(line)) && !released.contains(line))
                .map("added "::concat))
        .toList();
  }

  private static String typeOf(String line) {
    return line.substring(0, line.indexOf(':'));
  }

  private static boolean isVisible(Class<?> type) {
    return isVisible(type.getModifiers())
        && (type.getEnclosingClass() == null || isVisible(type.getEnclosingClass()));
  }

  private static boolean isVisible(int modifiers) {
    return Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers);
  }

  private static <M extends Member> Stream<M> visible(M[] members) {
    return Arrays.stream(members)
        .filter(each -> isVisible(each.getModifiers()) && !each.isSynthetic());
  }
}
