package dev.tidemark.agent.start;

import dev.tidemark.agent.buffers.Following;
import java.lang.instrument.Instrumentation;
import org.jspecify.annotations.Nullable;

/** The entry of {@code -javaagent}. Whatever fails here, the program starts. */
public final class Premain {
    private Premain() {}

    public static void premain(@Nullable String options, Instrumentation instrumentation) {
        try {
            if ("@buffers".equals(options)) {
                Following.start(instrumentation);
                return;
            }
            // What 'tidemark trace' loads has to be undone again, and the events cannot be.
            if (options == null || !options.startsWith("@")) {
                Class.forName("dev.tidemark.agent.TidemarkEvents")
                        .getMethod("register")
                        .invoke(null);
            }
            Class.forName("dev.tidemark.agent.trace.EngineStart")
                    .getMethod("start", String.class, Instrumentation.class)
                    .invoke(null, options, instrumentation);
        } catch (UnsupportedClassVersionError old) {
            sayOff("it needs Java 17 or later");
        } catch (ReflectiveOperationException | LinkageError failure) {
            sayOff("it failed with " + (failure.getCause() == null ? failure : failure.getCause()));
        }
    }

    private static void sayOff(String reason) {
        System.err.println("tidemark: the agent is off, since " + reason
                + "; 'tidemark record PID' records this JVM from outside");
    }

    public static void agentmain(@Nullable String options, Instrumentation instrumentation) {
        premain(options, instrumentation);
    }
}
