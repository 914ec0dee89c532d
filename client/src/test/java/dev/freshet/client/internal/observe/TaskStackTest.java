package dev.freshet.client.internal.observe;

import static java.util.concurrent.CompletableFuture.supplyAsync;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class TaskStackTest {
  interface Reports {
    TaskStack inBackground();
  }

  abstract static class BaseService {}

  static final class SiblingService extends BaseService {}

  static final class ParallelReports extends BaseService implements Reports {
    @Override
    public TaskStack inBackground() {
      return stackOfTask(() -> new TaskStack());
    }
  }

  record Billing(Reports reports) {}

  record Pages(Billing billing) {}

  record Unrelated(String name) {}

  @Test
  void aTaskMayWorkForALoaderThatHoldsItsAuthorThroughOtherClasses() {
    TaskStack stack = new ParallelReports().inBackground();

    assertThat(stack.runsTask()).isTrue();
    assertThat(stack.mayWorkFor(ParallelReports.class)).isTrue();
    assertThat(stack.mayWorkFor(Billing.class)).isTrue();
    assertThat(stack.mayWorkFor(Pages.class)).isTrue();
    assertThat(stack.mayWorkFor(Unrelated.class)).isFalse();
    assertThat(stack.mayWorkFor(SiblingService.class)).isFalse();
  }

  @Test
  void aLambdaHoldsWhatItCaptures() {
    Pages pages = new Pages(new Billing(new ParallelReports()));
    TaskStack stack = pages.billing().reports().inBackground();

    assertThat(stack.mayWorkFor(Loaders.capturing(pages).getClass())).isTrue();
    assertThat(stack.mayWorkFor(Loaders.capturingNothing().getClass())).isFalse();
  }

  @Test
  void aPlainThreadMayWorkOnlyForTheClassThatStartedIt() {
    TaskStack stack = Loaders.stackOfThread();

    assertThat(stack.runsTask()).isFalse();
    assertThat(stack.mayWorkFor(Loaders.class)).isTrue();
    assertThat(stack.mayWorkFor(Pages.class)).isFalse();
  }

  static final class Loaders {
    static Supplier<Object> capturing(Pages pages) {
      return pages::billing;
    }

    static Supplier<Object> capturingNothing() {
      return Object::new;
    }

    static TaskStack stackOfThread() {
      CompletableFuture<TaskStack> stack = new CompletableFuture<>();
      new Thread(decorated(() -> stack.complete(new TaskStack()))).start();
      return stack.join();
    }
  }

  private static Runnable decorated(Runnable task) {
    return () -> {
      Thread.currentThread().setName("decorated");
      task.run();
    };
  }

  private static TaskStack stackOfTask(Supplier<TaskStack> task) {
    return supplyAsync(task, command -> new Thread(command).start()).join();
  }
}
