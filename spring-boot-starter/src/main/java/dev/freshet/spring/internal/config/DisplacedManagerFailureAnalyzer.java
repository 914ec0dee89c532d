package dev.freshet.spring.internal.config;

import dev.freshet.spring.internal.config.DisplacedCacheManagers.NotReplaceableException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Reports, without a stack trace, that Freshet cannot replace a cache manager. */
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
