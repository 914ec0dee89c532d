package dev.freshet.client.internal.sql;

/**
 * One token of a statement.
 *
 * @param text a name as the server would look it up, a string's value, or a symbol
 * @param keyword the text of a symbol, or of an unquoted word in lower case; otherwise empty
 * @param spaced whether white space or a comment comes before the token
 */
record SqlToken(SqlTokenKind kind, String text, String keyword, boolean spaced) {
  enum SqlTokenKind {
    WORD,
    QUOTED_NAME,
    STRING,
    /** An exact number. */
    NUMBER,
    /** A float, a bit string or a national string, none of which is ever used as a key. */
    OTHER_LITERAL,
    PLACEHOLDER,
    /** MySQL's {@code @name} or {@code @@name}. */
    VARIABLE,
    OPERATOR,
    PUNCTUATION,
    END
  }

  boolean isName() {
    return kind == SqlTokenKind.WORD || kind == SqlTokenKind.QUOTED_NAME;
  }
}
