package dev.freshet.server;

import com.google.common.collect.ImmutableMap;
import dev.freshet.cdc.database.Finding;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import picocli.CommandLine.Command;

@Command(
    name = "check",
    description = "Checks the settings and the servers, and prints the fix for each problem.")
final class CheckCommand extends ReportingCommand {
  @Override
  public Integer call() {
    List<Finding> findings = Checks.of(setup(), EnumSet.allOf(RoleName.class));
    boolean pass = Checks.pass(findings);
    List<Map<String, String>> data =
        findings.stream()
            .<Map<String, String>>map(
                finding ->
                    ImmutableMap.of(
                        "level",
                        finding.level().name().toLowerCase(Locale.ROOT),
                        "subject",
                        finding.subject(),
                        "text",
                        finding.text(),
                        "fix",
                        finding.fix()))
            .toList();
    report(ImmutableMap.of("ok", pass, "findings", data), Checks.text(findings));
    return pass ? FINE : PROBLEM;
  }
}
