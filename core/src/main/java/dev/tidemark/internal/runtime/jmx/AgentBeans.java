package dev.tidemark.internal.runtime.jmx;

import static java.lang.invoke.MethodType.methodType;

import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.linux.Sockets;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodType;
import java.net.SocketTimeoutException;
import java.rmi.MarshalledObject;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import javax.management.Attribute;
import javax.management.AttributeList;
import javax.management.MalformedObjectNameException;
import javax.management.ObjectName;
import javax.management.remote.rmi.RMIConnection;
import javax.security.auth.Subject;
import org.jspecify.annotations.Nullable;

/** Another JVM's MBean server, through its local agent. The calls are those of {@link RMIConnection}. */
public final class AgentBeans implements Beans {
    private static final MethodType NEW_CLIENT = methodType(RMIConnection.class, Object.class);
    private static final MethodType QUERY =
            methodType(Set.class, ObjectName.class, MarshalledObject.class, Subject.class);
    private static final MethodType GET =
            methodType(AttributeList.class, ObjectName.class, String[].class, Subject.class);
    private static final MethodType SET = QUERY.changeReturnType(void.class);
    private static final MethodType INVOKE = methodType(
            Object.class, ObjectName.class, String.class, MarshalledObject.class, String[].class, Subject.class);

    /** The agent drops a client that has been silent for two minutes. */
    private static final Duration IDLE = Duration.ofSeconds(60);

    private final Proc process;
    private final Endpoint server;
    private @Nullable Session session;
    private Deadline stale = Deadline.after(IDLE);

    private record Session(Wire wire, Endpoint connection) {}

    public AgentBeans(Proc process, String address) {
        this.process = process;
        try {
            server = Endpoint.parse(address);
        } catch (IOException malformed) {
            throw failure(malformed, PATIENCE);
        }
        // Without this check, the target could point us, with our rights, at any other service here.
        if (!Sockets.listens(process, server.port())) {
            throw new Problem(
                    "pid " + process.pid() + " does not listen on port " + server.port()
                            + ", which its JMX agent names",
                    "only a restart brings the agent back; 'vm info', 'vm flags' and 'top' work without it");
        }
    }

    @Override
    public List<String> names(String pattern) {
        Set<ObjectName> names = new HashSet<>();
        ((Set<?>) Objects.requireNonNullElse(call("queryNames", QUERY, PATIENCE, name(pattern), null, null), Set.of()))
                .forEach(name -> names.add((ObjectName) name));
        return ServerBeans.sorted(names);
    }

    @Override
    public BeanValues get(String bean, String... attributes) {
        Object values = call("getAttributes", GET, PATIENCE, name(bean), attributes, null);
        return BeanValues.of(values == null ? new AttributeList() : (AttributeList) values);
    }

    @Override
    public void set(String bean, String attribute, Object value) {
        call("setAttribute", SET, PATIENCE, name(bean), marshalled(new Attribute(attribute, value)), null);
    }

    @Override
    public @Nullable Object invoke(Duration patience, String bean, String operation, Object... arguments) {
        return call(
                "invoke",
                INVOKE,
                patience,
                name(bean),
                operation,
                marshalled(arguments),
                ServerBeans.signature(arguments),
                null);
    }

    private @Nullable Object call(String method, MethodType type, Duration patience, @Nullable Object... arguments) {
        process.requireRunning();
        try {
            if (session == null || stale.passed()) {
                drop();
                session = open();
            }
            stale = Deadline.after(IDLE);
            return session.wire().call(session.connection(), method, type, patience, arguments);
        } catch (Wire.Thrown thrown) {
            throw ServerBeans.refusal(Objects.requireNonNullElse(thrown.getCause(), thrown));
        } catch (IOException broken) {
            drop();
            throw failure(broken, patience);
        }
    }

    private Session open() throws IOException {
        try (Wire first = new Wire(server.port())) {
            Endpoint connection = first.callForStub(server, "newClient", NEW_CLIENT, new Object[] {null});
            return new Session(new Wire(server.port()), connection);
        }
    }

    private Problem failure(IOException broken, Duration patience) {
        if (broken instanceof SocketTimeoutException) {
            return process.unanswered("it did not answer over JMX within " + Sizes.span(patience)
                    + " (it may be hung or in a long collection)");
        }
        return process.unanswered(
                broken instanceof EOFException
                        ? "its JMX agent closed the connection"
                        : "JMX failed: " + broken.getMessage());
    }

    private static ObjectName name(String name) {
        try {
            return new ObjectName(name);
        } catch (MalformedObjectNameException malformed) {
            throw ServerBeans.refusal(malformed);
        }
    }

    private static MarshalledObject<Object> marshalled(Object value) {
        try {
            return new MarshalledObject<>(value);
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
    }

    private void drop() {
        if (session != null) {
            session.wire().close();
            session = null;
        }
    }

    /** Saying goodbye ends the thread that the agent keeps for each client, which would otherwise linger for two minutes. */
    @Override
    public void close() {
        try {
            if (session != null && !stale.passed()) {
                call("close", methodType(void.class), Duration.ofSeconds(1));
            }
        } catch (Problem goneOrHung) {
            // An agent that is gone or hung cannot be told, and drops the client by itself.
        } finally {
            drop();
        }
    }
}
