package dev.freshet.core.settings;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Another program's Redis key, with {@code {column}} where a row's value goes. A doubled brace
 * stands for itself.
 *
 * @param literals the fixed text before each placeholder, and after the last
 * @param placeholders the columns, in the order of use
 */
public record KeyTemplate(String text, List<String> literals, List<String> placeholders) {
  private static final Pattern TOKEN = Pattern.compile("\\{\\{|}}|\\{([^{}]++)}|[{}]|[^{}]++");

  /** Throws {@link IllegalArgumentException} for a brace that is neither doubled nor closed. */
  public static KeyTemplate parse(String text) {
    List<String> literals = new ArrayList<>();
    List<String> placeholders = new ArrayList<>();
    StringBuilder literal = new StringBuilder();
    for (Matcher token = TOKEN.matcher(text); token.find(); ) {
      if (token.group(1) != null) {
        literals.add(literal.toString());
        literal.setLength(0);
        placeholders.add(token.group(1).strip());
        continue;
      }
      literal.append(
          switch (token.group()) {
            case "{{" -> "{";
            case "}}" -> "}";
            case "{", "}" ->
                throw new IllegalArgumentException(
                    "a brace must enclose a column, as in {id}, or be doubled to stand for itself,"
                        + " as in {{{id}}}");
            default -> token.group();
          });
    }
    literals.add(literal.toString());
    return new KeyTemplate(text, List.copyOf(literals), List.copyOf(placeholders));
  }

  /** Returns each column once. */
  public List<String> columns() {
    return placeholders.stream().distinct().toList();
  }

  /** Returns the key for values in the order of {@link #columns}. The values are not escaped. */
  public String render(List<String> values) {
    List<String> columns = columns();
    StringBuilder key = new StringBuilder(literals.get(0));
    for (int i = 0; i < placeholders.size(); i++) {
      key.append(values.get(columns.indexOf(placeholders.get(i)))).append(literals.get(i + 1));
    }
    return key.toString();
  }

  /** Returns a SCAN pattern that matches every key of this template. */
  public String glob() {
    return literals.stream()
        .map(literal -> literal.replaceAll("[*?\\[\\]\\\\]", "\\\\$0"))
        .collect(joining("*"));
  }

  boolean mayBeginWith(String prefix) {
    return literals.get(0).startsWith(prefix)
        || (!placeholders.isEmpty() && prefix.startsWith(literals.get(0)));
  }
}
