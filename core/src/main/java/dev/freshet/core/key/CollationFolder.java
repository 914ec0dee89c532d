package dev.freshet.core.key;

import java.text.Normalizer;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Folds text keys so that all spellings which a MySQL collation treats as equal, and a few more,
 * get the same <em>name</em>. The name goes into the Redis key, so one invalidation covers every
 * spelling. Each spelling is stored as a variant under that key, with its own value.
 *
 * <p>Folding is reliable only for the characters in {@link #KNOWN}, which a test compares with the
 * servers' collation weights. Any other character might equal anything. So a spelling with an
 * unknown character gets the name {@link #UNKNOWN}, which every change invalidates, and a changed
 * row with such a character in its key flushes the cache. Names are a stored format.
 */
public enum CollationFolder {
  UCA(
      "ßss æae œoe ðd đd ħh łl øo · ґг" // Latin, Cyrillic
          + " ךכ םמ ןנ ףפ ץצ ـ" // Hebrew, Arabic
          + " เ แ โ ใ ไ" // Thai vowels, which sort behind the next letter
          + " ぁあ ぃい ぅう ぇえ ぉお っつ ゃや ゅゆ ょよ ゎわ ゕか ゖけ"),
  GENERAL("ßs"),
  SWEDISH("üy å[ ä\\ æ\\ ö] ðd");

  /** The name of every spelling with a character that is not known. */
  public static final String UNKNOWN = "\0\0";

  /**
   * Starts every name. A name's Redis key is a hash of variants, and must not collide with the key
   * of a plain text, which is not a hash.
   */
  private static final String PREFIX = "\0";

  /**
   * The characters that can be folded. All were assigned before Unicode 13, so every JDK decomposes
   * them alike.
   */
  private static final Pattern KNOWN =
      Pattern.compile(
          "[\\x{0}-\\x{17F}\\x{1A0}\\x{1A1}\\x{1AF}\\x{1B0}\\x{1CD}-\\x{1DC}\\x{218}-\\x{21B}\\x{300}-\\x{33F}\\x{1E00}-\\x{1E99}\\x{1EA0}-\\x{1EF9}" // Latin
              + "\\x{386}\\x{388}-\\x{38A}\\x{38C}\\x{38E}-\\x{3A1}\\x{3A3}-\\x{3CE}\\x{400}-\\x{45F}\\x{490}-\\x{4FF}" // Greek, Cyrillic
              + "\\x{5D0}-\\x{5EA}\\x{621}-\\x{63A}\\x{640}-\\x{655}\\x{660}-\\x{669}\\x{67E}\\x{686}\\x{698}\\x{6A9}\\x{6AF}\\x{6CC}\\x{6F0}-\\x{6F9}" // Hebrew, Arabic
              + "\\x{901}-\\x{939}\\x{93C}-\\x{94D}\\x{958}-\\x{96F}\\x{E01}-\\x{E3A}\\x{E40}-\\x{E4E}\\x{E50}-\\x{E59}" // Devanagari, Thai
              + "\\x{2000}-\\x{2027}\\x{20AC}\\x{3000}-\\x{3002}\\x{3005}\\x{3008}-\\x{3011}\\x{FF01}-\\x{FF5E}" // punctuation, full width
              + "\\x{3041}-\\x{3096}\\x{30A1}-\\x{30FC}\\x{4E00}-\\x{9FA5}\\x{AC00}-\\x{D7A3}" // kana, Han, Hangul
              + "]*+");

  @SuppressWarnings("ImmutableEnumChecker") // Only the constructor writes it.
  private final Map<Integer, String> letters = new HashMap<>();

  /**
   * Takes the letters that this collation does not fold by their Unicode decomposition. In each
   * space-separated item, the first character is the letter and the rest is its replacement.
   */
  CollationFolder(String exceptions) {
    for (String pair : exceptions.split(" ", -1)) {
      letters.put(pair.codePointAt(0), pair.substring(1));
    }
  }

  /**
   * Returns the key type for a collation that ignores case and accents; empty if Freshet does not
   * know the collation.
   */
  public static Optional<KeyType> typeOf(String collation) {
    if (collation.matches(
        "utf8(mb[34])?_(0900_ai|unicode(_520)?(_nopad)?|uca1400(_nopad)?_ai)_ci")) {
      return Optional.of(KeyType.UCA_TEXT);
    } else if (collation.matches("(utf8(mb[34])?|ascii)_general(_nopad)?_ci")) {
      return Optional.of(KeyType.GENERAL_TEXT);
    }
    return collation.matches("latin1_swedish(_nopad)?_ci")
        ? Optional.of(KeyType.SWEDISH_TEXT)
        : Optional.empty();
  }

  /**
   * Returns the plainest spelling of a folded name. Any other text is already a spelling, and is
   * returned unchanged. Throws for {@link #UNKNOWN}, which has no spelling.
   */
  public static String spellingOf(String text) {
    KeyType.require(!text.equals(UNKNOWN));
    return text.startsWith(PREFIX) ? text.substring(PREFIX.length()) : text;
  }

  String nameOf(String spelling) {
    if (!KNOWN.matcher(spelling).matches()) {
      return UNKNOWN;
    }
    StringBuilder name = new StringBuilder(PREFIX);
    spelling.codePoints().forEach(c -> append(c, name));
    while (name.charAt(name.length() - 1) == ' ') {
      name.setLength(name.length() - 1);
    }
    return name.toString();
  }

  private void append(int character, StringBuilder name) {
    int c = Character.toLowerCase(Character.toUpperCase(character));
    String letter = letters.get(c);
    if (letter != null) {
      name.append(letter);
    } else if (c >= 0x80 && !Normalizer.isNormalized(Character.toString(c), Normalizer.Form.NFKD)) {
      Normalizer.normalize(Character.toString(c), Normalizer.Form.NFKD)
          .codePoints()
          .forEach(part -> append(part, name));
    } else if (Character.isDigit(c)) {
      name.append(Character.digit(c, 10));
    } else if (c >= 'ァ' && c <= 'ヶ') {
      append(c - 'ァ' + 'ぁ', name);
    } else if (!isIgnored(c)) {
      name.appendCodePoint(c);
    }
  }

  private static boolean isIgnored(int c) {
    return switch (Character.getType(c)) {
      case Character.NON_SPACING_MARK,
          Character.COMBINING_SPACING_MARK,
          Character.CONTROL,
          Character.FORMAT ->
          true;
      default -> false;
    };
  }
}
