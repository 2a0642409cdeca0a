package dev.tidemark.subjects.cases;

import static dev.tidemark.subjects.cases.Case.KIB;
import static dev.tidemark.subjects.cases.Case.applies;

import dev.tidemark.subjects.cases.Case.Request;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.lang.management.ManagementFactory;
import java.util.concurrent.CompletableFuture;
import javax.management.MBeanServer;
import javax.management.ObjectName;

/** Objects of the JDK that keep what passes through them, though the application has no collection of its own. */
final class Retainers {
    private Retainers() {}

    /** The stream remembers each object, so that it can write a second occurrence as a reference. */
    static Request objectStream() throws IOException {
        ObjectOutputStream spool = new ObjectOutputStream(OutputStream.nullOutputStream());
        return number -> {
            spool.writeObject(new Row(number, "value ".repeat(170))); // Planted
            if (applies("reset")) {
                spool.reset();
            }
        };
    }

    /** Each poll of an idle source adds a dependent to two futures, and neither completes. */
    static Request futures() {
        CompletableFuture<Void> stopped = new CompletableFuture<>();
        CompletableFuture<Void> available = new CompletableFuture<>();
        CompletableFuture<Object> shared = CompletableFuture.anyOf(stopped, available);
        return number -> {
            for (int poll = 0; poll < 100; poll++) {
                var either = applies("reuse") ? shared : CompletableFuture.anyOf(stopped, available); // Planted
                if (either.isDone()) {
                    return;
                }
            }
        };
    }

    /** A member registers itself when it starts, and its shutdown forgets to undo that. */
    static Request managedBeans() {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        return number -> {
            ObjectName name = new ObjectName("cluster:type=Member,id=" + number);
            server.registerMBean(new Member(), name); // Planted
            if (applies("unregister")) {
                server.unregisterMBean(name);
            }
        };
    }

    private record Row(int id, String values) implements Serializable {}

    public interface MemberMBean {
        int getHistorySize();
    }

    public static final class Member implements MemberMBean {
        private final long[] history = new long[KIB]; // Planted

        @Override
        public int getHistorySize() {
            return history.length;
        }
    }
}
