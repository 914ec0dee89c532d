package dev.freshet.spring;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Method;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.cache.interceptor.BeanFactoryCacheOperationSourceAdvisor;
import org.springframework.core.PriorityOrdered;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;

/** Lets Freshet see where annotated calls, and the transactions within them, begin and end. */
final class Weaver implements BeanPostProcessor, PriorityOrdered {
  private final Calls calls = new Calls();

  Calls calls() {
    return calls;
  }

  /** Spring creates its advisors while it is still creating the post-processors of lower rank. */
  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (bean instanceof BeanFactoryCacheOperationSourceAdvisor advisor
        && advisor.getAdvice() instanceof MethodInterceptor caching) {
      advisor.setAdvice(around(caching));
    } else if (bean instanceof ConfigurableTransactionManager manager) {
      manager.addListener(new Listener());
    }
    return bean;
  }

  private MethodInterceptor around(MethodInterceptor caching) {
    return invocation -> {
      try (Call call = calls.enter(invocation)) {
        return caching.invoke(new Watched(invocation, call));
      }
    };
  }

  /** Among other things, judges a transaction that is over before the value read in it is put. */
  private final class Listener implements TransactionExecutionListener {
    @Override
    public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
      if (failure == null && transaction.isNewTransaction()) {
        Transactions.noteBeginning();
      }
    }

    @Override
    public void beforeCommit(TransactionExecution transaction) {
      if (!calls.turns().isEmpty()) {
        Transactions.againstSource().ifPresent(this::refuse);
      }
    }

    @Override
    public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
      if (failure != null) {
        refuse(Refusal.ROLLBACK);
      }
    }

    @Override
    public void beforeRollback(TransactionExecution transaction) {
      refuse(Refusal.ROLLBACK);
    }

    private void refuse(Refusal reason) {
      calls.turns().forEach(turn -> turn.refuse(reason));
    }
  }

  private record Watched(MethodInvocation real, Call call) implements MethodInvocation {
    @Override
    public @Nullable Object proceed() throws Throwable {
      return call.run(real::proceed);
    }

    @Override
    public Method getMethod() {
      return real.getMethod();
    }

    @Override
    public Object[] getArguments() {
      return real.getArguments();
    }

    @Override
    public @Nullable Object getThis() {
      return real.getThis();
    }

    @Override
    public AccessibleObject getStaticPart() {
      return real.getStaticPart();
    }
  }
}
