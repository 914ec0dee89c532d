package dev.freshet.warmer.internal.job;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What all processes know of a job's latest run. The layout is in docs/formats.md.
 *
 * @param finishedAt 0 until it has
 * @param streak how many unscheduled runs have come soon after the one before
 * @param cursor where to resume; empty for the beginning
 */
public record JobState(
    long startedAt, long finishedAt, int streak, String generations, String cursor) {
  /** What stands for no run, and for anything that cannot be read. */
  public static final JobState NONE = new JobState(0, 0, 0, "", "");

  private static final Pattern FORM =
      Pattern.compile("1 (\\d{1,15}) (\\d{1,15}) (\\d{1,2}) (\\S*) (.*)", Pattern.DOTALL);

  private static final Duration FIRST_PAUSE = Duration.ofSeconds(1);
  private static final Duration CALM = Duration.ofMinutes(10);

  /** The pause is then 256 s, well short of what counts as calm. */
  private static final int LONGEST_STREAK = 8;

  public static JobState decode(byte @Nullable [] stored) {
    Matcher match = FORM.matcher(stored == null ? "" : new String(stored, UTF_8));
    return match.matches()
        ? new JobState(
            Long.parseLong(match.group(1)),
            Long.parseLong(match.group(2)),
            Math.min(LONGEST_STREAK, Integer.parseInt(match.group(3))),
            match.group(4),
            match.group(5))
        : NONE;
  }

  String encode() {
    return "1 " + startedAt + " " + finishedAt + " " + streak + " " + generations + " " + cursor;
  }

  boolean isUnfinished() {
    return startedAt != 0 && finishedAt == 0;
  }

  /** Whether another run may follow. The pause doubles while one run sets off the next. */
  boolean hasRested(long now) {
    return Math.abs(now - finishedAt) >= FIRST_PAUSE.toMillis() << streak;
  }

  /** Returns the ledger of a run that starts from the beginning. */
  public JobState restart(String current, long now) {
    boolean calm = !isUnfinished() && now - finishedAt > CALM.toMillis();
    return new JobState(now, 0, calm ? 0 : Math.min(LONGEST_STREAK, streak + 1), current, "");
  }

  public JobState at(String place) {
    return new JobState(startedAt, 0, streak, generations, place);
  }

  JobState finish(long now) {
    return new JobState(startedAt, now, streak, generations, "");
  }
}
