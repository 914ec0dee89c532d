package dev.freshet.core.settings;

import java.util.Locale;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Resolves the references in a value of the settings file: {@code ${NAME}} and {@code
 * ${NAME:-default}}, and Spring's {@code ${a.property}} and {@code ${name:default}}.
 *
 * @param variables gives the value of a name, or null
 */
record VariableReferences(Function<String, @Nullable String> variables) {
  private static final Pattern REFERENCE =
      Pattern.compile(
          "\\$(?<escape>\\$)?\\{(?<name>[A-Za-z_][\\w.-]*+)(?:(?<colon>:-?)(?<fallback>[^}]*+))?}");

  /**
   * Returns the text with each reference replaced.
   *
   * @param forKafka whether to keep {@code ${provider:key}}, which Kafka's clients resolve
   *     themselves
   * @throws IllegalArgumentException if a reference has no value
   */
  String resolve(String text, boolean forKafka) {
    StringBuilder resolved = new StringBuilder();
    Matcher reference = REFERENCE.matcher(text);
    while (reference.find()) {
      reference.appendReplacement(resolved, Matcher.quoteReplacement(valueOf(reference, forKafka)));
    }
    return reference.appendTail(resolved).toString();
  }

  private String valueOf(Matcher reference, boolean forKafka) {
    if (reference.group("escape") != null) {
      return reference.group().substring(1);
    } else if (forKafka && ":".equals(reference.group("colon"))) {
      return reference.group();
    }
    String name = reference.group("name");
    String fallback = reference.group("fallback");
    if (fallback != null && fallback.contains("${")) {
      throw new IllegalArgumentException(
          "the default of " + name + " is another reference; give it as plain text");
    }
    // Spring reads the property a.b-c from the environment variable A_BC.
    String variable =
        name.matches("\\w+")
            ? name
            : name.replace('.', '_').replace("-", "").toUpperCase(Locale.ROOT);
    return Stream.of(variables.apply(name), variables.apply(variable), fallback)
        .filter(Objects::nonNull)
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    variable.equals(name)
                        ? "the environment variable " + name + " is not set"
                        : name
                            + " names a Spring property that is not set here. Set the environment"
                            + " variable "
                            + variable
                            + ", or write $${ if this is plain text."));
  }
}
