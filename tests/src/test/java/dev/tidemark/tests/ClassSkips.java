package dev.tidemark.tests;

import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.LifecycleMethodExecutionExceptionHandler;
import org.opentest4j.TestAbortedException;

/**
 * Skips each test of a class whose {@code @BeforeAll} misses a tool. Surefire would report such a class as one with no
 * tests, and the build's summary would leave it out. JUnit finds this extension as a service.
 */
public final class ClassSkips implements LifecycleMethodExecutionExceptionHandler, BeforeEachCallback {
    private static final ExtensionContext.Namespace OURS = ExtensionContext.Namespace.create(ClassSkips.class);

    @Override
    public void handleBeforeAllMethodExecutionException(ExtensionContext context, Throwable thrown) throws Throwable {
        if (!(thrown instanceof TestAbortedException)) {
            throw thrown;
        }
        context.getStore(OURS).put("reason", thrown.getMessage());
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        String reason = context.getStore(OURS).get("reason", String.class);
        if (reason != null) {
            throw new TestAbortedException(reason);
        }
    }
}
