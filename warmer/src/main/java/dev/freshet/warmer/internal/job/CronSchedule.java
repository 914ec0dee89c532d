package dev.freshet.warmer.internal.job;

import com.cronutils.model.CronType;
import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import dev.freshet.core.settings.SettingNode;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Optional;

/** A five-field cron expression, with its time zone. */
public record CronSchedule(ExecutionTime times, ZoneId zone) {
  private static final CronParser PARSER =
      new CronParser(CronDefinitionBuilder.instanceDefinitionFor(CronType.UNIX));

  /**
   * Reads the {@code cron} and {@code zone} settings. The zone defaults to UTC, so that instances
   * agree wherever they run.
   */
  public static Optional<CronSchedule> read(SettingNode schedule, SettingNode zone) {
    if (!schedule.isPresent()) {
      if (zone.isPresent()) {
        throw zone.problem("means nothing without `cron`");
      }
      return Optional.empty();
    }
    CronSchedule cron =
        new CronSchedule(
            schedule.parse(CronSchedule::times),
            zone.orElse(name -> name.parse(CronSchedule::zone), ZoneOffset.UTC));
    if (cron.nextAfter(System.currentTimeMillis()) == Long.MAX_VALUE) {
      throw schedule.problem("never comes round");
    }
    return Optional.of(cron);
  }

  /** Returns the next scheduled time after {@code millis}, or {@link Long#MAX_VALUE} if none. */
  public long nextAfter(long millis) {
    return times
        .nextExecution(Instant.ofEpochMilli(millis).atZone(zone))
        .map(next -> next.toInstant().toEpochMilli())
        .orElse(Long.MAX_VALUE);
  }

  private static ExecutionTime times(String text) {
    try {
      return ExecutionTime.forCron(PARSER.parse(text));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "expected minute, hour, day, month and weekday, such as \"0 5 * * *\". " + e.getMessage(),
          e);
    }
  }

  private static ZoneId zone(String name) {
    try {
      return ZoneId.of(name);
    } catch (DateTimeException e) {
      throw new IllegalArgumentException(
          "expected a time zone such as Europe/Berlin or UTC, but found '" + name + "'", e);
    }
  }
}
