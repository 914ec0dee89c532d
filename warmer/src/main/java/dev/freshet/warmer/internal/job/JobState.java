package dev.freshet.warmer.internal.job;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The state of a job's latest run, which all processes share. It is stored in the {@code ledger}
 * field of the job's Redis hash; the layout is in docs/formats.md.
 *
 * @param finishedAt 0 until the run has finished
 * @param streak how many unscheduled runs in a row have each started soon after the previous run
 * @param generations the {@link ExclusiveJob#generationsDigest} for which the run was started
 * @param cursor where to resume; empty for the beginning
 */
public record JobState(
    long startedAt, long finishedAt, int streak, String generations, String cursor) {
  /** The state of a job that has never run, or whose stored state cannot be read. */
  public static final JobState NONE = new JobState(0, 0, 0, "", "");

  private static final Pattern FORMAT =
      Pattern.compile("1 (\\d{1,15}) (\\d{1,15}) (\\d{1,2}) (\\S*) (.*)", Pattern.DOTALL);

  private static final Duration INITIAL_BACKOFF = Duration.ofSeconds(1);
  private static final Duration STREAK_RESET_AFTER = Duration.ofMinutes(10);

  /**
   * At this streak the pause is 256 s, well below the {@link #STREAK_RESET_AFTER} that ends a
   * streak.
   */
  private static final int MAX_STREAK = 8;

  public static JobState decode(byte @Nullable [] stored) {
    Matcher match = FORMAT.matcher(stored == null ? "" : new String(stored, UTF_8));
    return match.matches()
        ? new JobState(
            Long.parseLong(match.group(1)),
            Long.parseLong(match.group(2)),
            Math.min(MAX_STREAK, Integer.parseInt(match.group(3))),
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

  /**
   * True if enough time has passed since this run finished for another run to start. The pause
   * doubles with each run of a streak.
   */
  boolean isBackoffOver(long now) {
    return Math.abs(now - finishedAt) >= INITIAL_BACKOFF.toMillis() << streak;
  }

  /** Returns the state of a new run that starts from the beginning. */
  public JobState restart(String currentGenerations, long now) {
    boolean streakEnded = !isUnfinished() && now - finishedAt > STREAK_RESET_AFTER.toMillis();
    return new JobState(
        now, 0, streakEnded ? 0 : Math.min(MAX_STREAK, streak + 1), currentGenerations, "");
  }

  public JobState withCursor(String newCursor) {
    return new JobState(startedAt, 0, streak, generations, newCursor);
  }

  JobState finish(long now) {
    return new JobState(startedAt, now, streak, generations, "");
  }
}
