package dev.freshet.spring.internal.codec;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.persistence.Entity;
import jakarta.persistence.Version;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.core.ResolvableType;

class UnversionedEntityReporterTest {
  static class Versioned {
    @Version long version;
  }

  @Entity
  static class Owner extends Versioned {
    List<Pet> pets;
  }

  @Entity
  static class Pet {}

  record Page(Owner owner) {}

  @Test
  void anEntityAtAnyDepthIsFoundUnlessItHasOrInheritsAVersion() {
    assertThat(ClassShapes.declaredBy(ResolvableType.forClass(Page.class)))
        .filteredOn(UnversionedEntityReporter::isUnversionedEntity)
        .containsExactly(Pet.class);
  }
}
