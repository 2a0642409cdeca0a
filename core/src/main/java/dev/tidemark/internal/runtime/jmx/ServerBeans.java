package dev.tidemark.internal.runtime.jmx;

import dev.tidemark.internal.base.Problem;
import java.lang.invoke.MethodType;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import javax.management.Attribute;
import javax.management.JMException;
import javax.management.JMRuntimeException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.jspecify.annotations.Nullable;

/** This JVM's own MBean server. */
public final class ServerBeans implements Beans {
    private final MBeanServer server = ManagementFactory.getPlatformMBeanServer();

    interface BeanCall<T extends @Nullable Object> {
        T run() throws JMException;
    }

    @Override
    public List<String> names(String pattern) {
        return sorted(call(() -> server.queryNames(new ObjectName(pattern), null)));
    }

    @Override
    public BeanValues get(String bean, String... attributes) {
        return BeanValues.of(call(() -> server.getAttributes(new ObjectName(bean), attributes)));
    }

    @Override
    public void set(String bean, String attribute, Object value) {
        call(() -> {
            server.setAttribute(new ObjectName(bean), new Attribute(attribute, value));
            return true;
        });
    }

    @Override
    public @Nullable Object invoke(Duration patience, String bean, String operation, Object... arguments) {
        return call(() -> server.invoke(new ObjectName(bean), operation, arguments, signature(arguments)));
    }

    static List<String> sorted(Set<ObjectName> names) {
        return names.stream().map(ObjectName::toString).sorted().toList();
    }

    /** No operation that we call takes a boxed value. */
    static String[] signature(Object[] arguments) {
        return Stream.of(arguments)
                .map(each -> MethodType.methodType(each.getClass())
                        .unwrap()
                        .returnType()
                        .getName())
                .toArray(String[]::new);
    }

    private static <T extends @Nullable Object> T call(BeanCall<T> call) {
        try {
            return call.run();
        } catch (JMException | JMRuntimeException refused) {
            throw refusal(refused);
        }
    }

    static Problem refusal(Throwable refused) {
        Throwable cause = refused.getCause() == null ? refused : refused.getCause();
        String reason =
                Objects.requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName());
        return new Problem(
                "the JVM refused: " + reason.strip().replace('\n', ' '), "check the request against its JDK's manual");
    }

    @Override
    public void close() {}
}
