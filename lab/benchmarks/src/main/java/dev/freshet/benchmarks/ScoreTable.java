package dev.freshet.benchmarks;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Collects each contender's measurements, round by round. */
final class ScoreTable {
  private final Map<String, Map<String, List<Double>>> values = new LinkedHashMap<>();

  void add(String contender, String measure, double value) {
    values
        .computeIfAbsent(contender, first -> new LinkedHashMap<>())
        .computeIfAbsent(measure, first -> new ArrayList<>())
        .add(value);
  }

  RoundResults of(String contender, String measure) {
    return new RoundResults(requireNonNull(requireNonNull(values.get(contender)).get(measure)));
  }

  /** Prints a line for each contender, with numbers in this format. */
  void print(String format) {
    values.forEach(
        (contender, measures) ->
            System.out.printf(
                "  %-34s %s%n",
                contender,
                measures.keySet().stream()
                    .map(measure -> measure + " " + of(contender, measure).summary(format))
                    .collect(joining("   "))));
  }
}
