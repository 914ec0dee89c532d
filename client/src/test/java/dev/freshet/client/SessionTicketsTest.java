package dev.freshet.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import org.junit.jupiter.api.Test;

class SessionTicketsTest {
  private static final Instant TIME = Instant.ofEpochMilli(1_700_000_000_000L);

  private final SessionTickets tickets = SessionTickets.withSecret("sixteen letters!");

  @Test
  void aTicketOfVersionOneIsRead() {
    assertThat(tickets.verify("1.1700000000000.Fht_uInXXYOlbO0irskwZFw9C_sfvnFoceU_7fAKKrs"))
        .contains(TIME);
    assertThat(tickets.sign(TIME))
        .isEqualTo("1.1700000000000.Fht_uInXXYOlbO0irskwZFw9C_sfvnFoceU_7fAKKrs");
  }

  @Test
  void noChangedTicketIsAccepted() {
    String ticket = tickets.sign(TIME);

    for (int i = 0; i < ticket.length(); i++) {
      char other = ticket.charAt(i) == '9' ? '8' : '9';
      assertThat(tickets.verify(ticket.substring(0, i) + other + ticket.substring(i + 1)))
          .isEmpty();
      assertThat(tickets.verify(ticket.substring(0, i))).isEmpty();
    }
    assertThat(SessionTickets.withSecret("another secret!!").verify(ticket)).isEmpty();
  }

  @Test
  void aShortSecretIsRefused() {
    assertThatThrownBy(() -> SessionTickets.withSecret("hunter2"))
        .hasMessageContaining("16")
        .hasMessageNotContaining("hunter2");
  }
}
