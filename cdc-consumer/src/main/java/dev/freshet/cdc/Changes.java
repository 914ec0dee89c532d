package dev.freshet.cdc;

import dev.freshet.core.key.EntryName;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.topics.Message;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The invalidations and flushes that a batch of events calls for, each once, and the questions that
 * will bring more.
 */
final class Changes {
  private final Set<EntryName> entries = new LinkedHashSet<>();
  private final Map<Fingerprint, String> flushCauses = new LinkedHashMap<>();

  private List<Questions.Question> questions = new ArrayList<>();

  void ask(Questions.Question question) {
    questions.add(question);
  }

  List<Questions.Question> takeQuestions() {
    List<Questions.Question> taken = questions;
    questions = new ArrayList<>();
    return taken;
  }

  void invalidate(EntryName entry) {
    entries.add(entry);
  }

  void flush(Fingerprint cache, String cause) {
    flushCauses.putIfAbsent(cache, cause);
  }

  Set<EntryName> entries() {
    return entries;
  }

  List<Message.Flush> flushes() {
    Map<String, List<Fingerprint>> byCause = new LinkedHashMap<>();
    flushCauses.forEach(
        (cache, cause) -> byCause.computeIfAbsent(cause, same -> new ArrayList<>()).add(cache));
    return byCause.entrySet().stream()
        .map(each -> new Message.Flush(each.getValue(), each.getKey()))
        .toList();
  }
}
