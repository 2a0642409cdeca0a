package dev.tidemark.internal.tracing.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.linux.Folder;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.JavaAgentCopy;
import dev.tidemark.internal.process.Target;
import dev.tidemark.internal.runtime.hotspot.HotSpot;
import dev.tidemark.internal.tracing.TraceStatus;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.file.Path;

/**
 * Gives options to the engine in a running JVM, loading the Java agent for that. An attach request is too short for them
 * and has no answer but a number, so both go through files.
 */
public final class TraceRemote {
    /** This starts the agent's argument, and is followed by the request's file. */
    public static final String REQUEST = "@request=";

    public static final String REPLY = ".reply";

    private static final int MAX_REPLY = 16 << 20;
    private static final String AT_START =
            "restart it with -javaagent:tidemark-agent.jar=OPTIONS, or under 'tidemark run --trace'";

    private TraceRemote() {}

    /** Empty options change nothing. */
    public static TraceStatus ask(Proc process, Path agent, String options) {
        try (Target target = new Target(process, false)) {
            HotSpot jvm = target.hotSpot(true)
                    .orElseThrow(() -> cannot(process, "it is not a HotSpot JVM", "OpenJ9 has -Xtrace itself"));
            int major = jvm.control().major();
            if (major > 0 && major < 17) {
                throw cannot(process, "it is JDK " + major, "tracepoints need 17 or later");
            } else if (jvm.actions().refusesAgents()) {
                throw cannot(process, "it runs with -XX:-EnableDynamicAgentLoading", AT_START);
            }
            String request = "tidemark-request-" + (System.nanoTime() & Long.MAX_VALUE);
            return JavaAgentCopy.in(process, agent, copy -> {
                        Path file = copy.put(request, options.getBytes(UTF_8));
                        Path reply = copy.expect(request + REPLY);
                        return reply(process, jvm, reply, String.join(" ", copy.load(jvm, REQUEST + file)));
                    })
                    .orElseThrow(() -> cannot(
                            process,
                            "no folder of its own takes the agent",
                            "it needs a /tmp, /var/tmp or working folder with 2 MiB of room"));
        }
    }

    private static TraceStatus reply(Proc process, HotSpot jvm, Path file, String said) {
        try (InputStream in = Channels.newInputStream(Folder.read(process, file.toString()))) {
            return TraceReply.parse(new String(in.readNBytes(MAX_REPLY), UTF_8));
        } catch (IOException none) {
            if (!process.alive()) {
                throw process.ended();
            }
            throw cannot(
                    process,
                    jvm.attachClosed()
                            .orElse("the agent did not answer" + (said.isBlank() ? "" : " (" + said.strip() + ")")),
                    "it needs the module java.instrument, and its own standard error may say more");
        }
    }

    private static Problem cannot(Proc process, String reason, String nextStep) {
        return new Problem("cannot trace pid " + process.pid() + ": " + reason, nextStep);
    }
}
