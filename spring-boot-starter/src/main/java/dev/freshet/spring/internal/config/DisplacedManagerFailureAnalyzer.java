package dev.freshet.spring.internal.config;

import dev.freshet.spring.internal.config.DisplacedCacheManagers.NotReplaceableException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Shows a cache manager that Freshet cannot replace without a stack trace. */
final class DisplacedManagerFailureAnalyzer
    extends AbstractFailureAnalyzer<NotReplaceableException> {
  @Override
  protected FailureAnalysis analyze(Throwable failure, NotReplaceableException cause) {
    return new FailureAnalysis(
        String.valueOf(cause.getMessage()).replace(NotReplaceableException.ACTION, "").strip(),
        NotReplaceableException.ACTION,
        cause);
  }
}
