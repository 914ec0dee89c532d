package dev.freshet.cdc.check;

import com.google.common.base.Ascii;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** Splits SQL into every token that could be a name. When in doubt, it returns too many. */
public final class SqlNameTokenizer {
  private static final Pattern BARE = Pattern.compile("[\\w\\P{ASCII}][\\w$\\P{ASCII}]*+");

  /**
   * Matches a quoted name. Every quote is tried as an opening quote, so that a stray quote in a
   * comment hides no name.
   */
  private static final Pattern QUOTED =
      Pattern.compile("(?=([\"`])((?:(?!\\1).|\\1\\1){1,64}+)\\1)", Pattern.DOTALL);

  private static final Pattern OPERATOR = Pattern.compile("[-+*/<>=~!@#%^&|?]++");

  private SqlNameTokenizer() {}

  /** Returns bare words in lower case, and quoted names unchanged. Strings are searched too. */
  public static Set<String> of(String sql) {
    Set<String> words = new TreeSet<>();
    BARE.matcher(sql).results().forEach(word -> words.add(Ascii.toLowerCase(word.group())));
    QUOTED
        .matcher(sql)
        .results()
        .forEach(name -> words.add(name.group(2).replace(name.group(1).repeat(2), name.group(1))));
    return words;
  }

  /**
   * Returns the operators that are written with symbols. Each is also returned without trailing
   * signs, because in {@code a=-1} the minus is not part of the operator.
   */
  public static Set<String> operators(String sql) {
    Set<String> operators = new TreeSet<>();
    OPERATOR
        .matcher(sql)
        .results()
        .forEach(
            run -> {
              operators.add(run.group());
              operators.add(run.group().replaceFirst("(?<=.)[-+]+$", ""));
            });
    return operators;
  }
}
