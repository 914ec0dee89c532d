package dev.freshet.cdc.check;

import com.google.common.base.Ascii;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** Splits SQL into everything that could be a name. It errs towards too many. */
public final class SqlNameTokenizer {
  private static final Pattern BARE = Pattern.compile("[\\w\\P{ASCII}][\\w$\\P{ASCII}]*+");

  /** Every quote is tried as an opening one, so that a stray quote in a comment hides no name. */
  private static final Pattern QUOTED =
      Pattern.compile("(?=([\"`])((?:(?!\\1).|\\1\\1){1,64}+)\\1)", Pattern.DOTALL);

  private static final Pattern OPERATOR = Pattern.compile("[-+*/<>=~!@#%^&|?]++");

  private SqlNameTokenizer() {}

  /** Returns bare words in lower case and quoted names as they are, also from within strings. */
  public static Set<String> of(String sql) {
    Set<String> words = new TreeSet<>();
    BARE.matcher(sql).results().forEach(word -> words.add(Ascii.toLowerCase(word.group())));
    QUOTED
        .matcher(sql)
        .results()
        .forEach(name -> words.add(name.group(2).replace(name.group(1).repeat(2), name.group(1))));
    return words;
  }

  /** Returns the operators that are written with symbols. In {@code a=-1}, the sign is no part. */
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
