package dev.freshet.architecture;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.Set;

/** The classes of all modules outside {@code lab/}. */
final class ShippedCode {
  static final Set<String> API_PACKAGES =
      Set.of("dev.freshet.client", "dev.freshet.spring", "dev.freshet.warmer");

  static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.freshet");

  private ShippedCode() {}
}
