package dev.freshet.benchmarks;

import com.google.common.math.Quantiles;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** The results of one contender's rounds. */
record Figures(List<Double> values) {
  double median() {
    return Quantiles.median().compute(values);
  }

  /** Divides round by round, so that a slow spell of the machine touches both sides. */
  Figures over(Figures baseline) {
    return new Figures(
        IntStream.range(0, values.size())
            .mapToObj(round -> values.get(round) / baseline.values.get(round))
            .toList());
  }

  /** Returns the median and the range, each in this format. */
  String show(String format) {
    return String.format(
        Locale.ROOT,
        format + " (" + format + " to " + format + ")",
        median(),
        Collections.min(values),
        Collections.max(values));
  }
}
