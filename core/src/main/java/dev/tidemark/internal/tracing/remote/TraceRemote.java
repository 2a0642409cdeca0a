package dev.tidemark.internal.tracing.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.linux.ExitDelay;
import dev.tidemark.internal.linux.Folder;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Target;
import dev.tidemark.internal.process.TrackerLibraries;
import dev.tidemark.internal.runtime.hotspot.HotSpot;
import dev.tidemark.internal.tracing.TraceStatus;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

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

    /** Whether loading the agent would slow virtual threads that are in use. The JVM never undoes that. */
    public static boolean slowsVirtualThreads(Proc process) {
        return process.threadNames().values().stream().anyMatch(name -> name.startsWith("Virtual"));
    }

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
            for (String place : Stream.of(
                            Folder.find(process, "/tmp").stream(), TrackerLibraries.places(process).stream())
                    .flatMap(each -> each)
                    .distinct()
                    .toList()) {
                Optional<TraceStatus> status = through(place, process, jvm, agent, options);
                if (status.isPresent()) {
                    return status.get();
                }
            }
            throw cannot(
                    process,
                    "no folder of its own takes the agent",
                    "it needs a /tmp, /var/tmp or working folder with 2 MiB of room");
        }
    }

    private static Optional<TraceStatus> through(String place, Proc process, HotSpot jvm, Path agent, String options) {
        String request = "tidemark-request-" + (System.nanoTime() & Long.MAX_VALUE);
        // The JVM adds each new name to its class path for good, so the name stays the same unless it is taken.
        String usual = "tidemark-agent-" + process.ownPid() + "-" + process.started() + ".jar";
        List<String> made = new ArrayList<>();
        try (ExitDelay delay = new ExitDelay();
                Folder folder = Folder.open(process, place)) {
            String jar = Files.exists(process.inRoot(place).resolve(usual), LinkOption.NOFOLLOW_LINKS)
                    ? request + ".jar"
                    : usual;
            try {
                put(folder, jar, Files.readAllBytes(agent), made);
                put(folder, request, options.getBytes(UTF_8), made);
                made.add(request + REPLY);
                String said = String.join(
                        " ",
                        jvm.actions()
                                .loadJavaAgent(folder.name().resolve(jar) + "=" + REQUEST
                                        + folder.name().resolve(request)));
                return Optional.of(reply(process, jvm, folder.name().resolve(request + REPLY), said));
            } finally {
                for (String name : made) {
                    folder.delete(name);
                }
            }
        } catch (IOException noRoom) {
            return Optional.empty();
        }
    }

    private static void put(Folder folder, String name, byte[] bytes, List<String> made) throws IOException {
        try (OutputStream out = Channels.newOutputStream(folder.create(name))) {
            made.add(name);
            out.write(bytes);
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
