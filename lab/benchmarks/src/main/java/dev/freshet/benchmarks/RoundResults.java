package dev.freshet.benchmarks;

import com.google.common.collect.Streams;
import com.google.common.math.Quantiles;
import java.util.Collections;
import java.util.List;
import java.util.Locale;

/** The results of one contender's rounds. */
record RoundResults(List<Double> values) {
  double median() {
    return Quantiles.median().compute(values);
  }

  /** Returns the median and the range, each in this format. */
  String summary(String format) {
    return String.format(
        Locale.ROOT,
        format + " (" + format + " to " + format + ")",
        median(),
        Collections.min(values),
        Collections.max(values));
  }

  /** Returns the ratio of these results to the others, round by round. */
  RoundResults dividedBy(RoundResults others) {
    return new RoundResults(
        Streams.zip(values.stream(), others.values().stream(), (own, other) -> own / other)
            .toList());
  }
}
