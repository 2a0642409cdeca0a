package dev.tidemark.agent.start;

import org.jspecify.annotations.Nullable;

/** The entry of {@code -javaagent}. Whatever fails here, the program starts. */
public final class Premain {
    private Premain() {}

    public static void premain(@Nullable String options) {
        try {
            Class.forName("dev.tidemark.agent.TidemarkEvents")
                    .getMethod("register")
                    .invoke(null);
        } catch (ReflectiveOperationException | LinkageError failure) {
            System.err.println(
                    "tidemark: the agent is off, since it needs Java 17 or later; 'tidemark record PID' records this JVM from outside");
        }
    }

    public static void agentmain(@Nullable String options) {
        premain(options);
    }
}
