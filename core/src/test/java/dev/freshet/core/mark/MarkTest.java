package dev.freshet.core.mark;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class MarkTest {
  @Test
  void theStoredFormOfAnUnvouchedGenerationStaysTheSame() {
    assertThat(Mark.unvouched(7)).isEqualTo(0x756e766f75636863L);
  }
}
