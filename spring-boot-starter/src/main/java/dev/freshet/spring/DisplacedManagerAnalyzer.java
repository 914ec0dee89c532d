package dev.freshet.spring;

import dev.freshet.spring.DisplacedManagers.NotReplaceable;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Shows a cache manager that Freshet cannot replace without a stack trace. */
final class DisplacedManagerAnalyzer extends AbstractFailureAnalyzer<NotReplaceable> {
  @Override
  protected FailureAnalysis analyze(Throwable failure, NotReplaceable cause) {
    return new FailureAnalysis(
        String.valueOf(cause.getMessage()).replace(NotReplaceable.ACTION, "").strip(),
        NotReplaceable.ACTION,
        cause);
  }
}
