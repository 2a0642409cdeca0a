package dev.tidemark.internal.process;

import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.linux.ExitDelay;
import dev.tidemark.internal.linux.Folder;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.runtime.hotspot.HotSpot;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Has a JVM call one of our native agents. The JVM gets one copy of each, however many commands ask. */
final class AgentLoader {
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(10);
    private static final Pattern RETURN_CODE = Pattern.compile("(?:return code: )?(-?\\d{1,9})");

    private AgentLoader() {}

    /** The JVM's answer, status first. It is empty if the JVM could not be asked. */
    record LoadReply(List<String> lines) {
        /** What the agent itself returned. It is empty if the agent was never called. */
        Optional<Integer> code() {
            return lines.stream()
                    .skip(1)
                    .map(RETURN_CODE::matcher)
                    .filter(Matcher::matches)
                    .map(code -> Integer.valueOf(code.group(1)))
                    .findFirst();
        }

        boolean switchedOff() {
            return text().contains("Dynamic agent loading is not enabled");
        }

        String text() {
            return String.join(" ", lines.subList(Math.min(1, lines.size()), lines.size()))
                    .strip();
        }
    }

    /**
     * Runs the work while no other Tidemark loads an agent there. The lock is on a file that every process has, and to
     * which nothing is written. A command that is stopped while it has the lock holds the others up only for a while.
     */
    static <T> T inTurn(Proc process, Supplier<T> work) {
        try (FileChannel turn = awaitTurn(process).orElse(null)) {
            return work.get();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static Optional<FileChannel> awaitTurn(Proc process) throws IOException {
        FileChannel turn;
        try {
            turn = FileChannel.open(process.path("comm"), StandardOpenOption.WRITE);
        } catch (IOException notOurs) {
            return Optional.empty();
        }
        Deadline deadline = Deadline.after(LONGEST_WAIT);
        while (turn.tryLock() == null && !deadline.passed()) {
            LockSupport.parkNanos(10_000_000);
        }
        return Optional.of(turn);
    }

    /** Calls the agent whose file name starts with {@code stem}, and loads it first if it is not there yet. */
    static LoadReply call(Proc process, HotSpot jvm, String stem, Supplier<Path> library, String options) {
        // The loader knows a library by the name that it was loaded under, even once the file is gone.
        try (Target now = Target.withoutSizes(process, false)) {
            return now.space()
                    .first(mapping -> mapping.fileName().startsWith(stem))
                    .map(mapping -> Folder.withoutChroot(process, mapping.path()))
                    .map(loaded -> new LoadReply(jvm.actions().loadAgent(loaded, options)))
                    .orElseGet(() -> callCopy(process, jvm, stem, library.get(), options));
        }
    }

    /** The process can read a copy whatever its user and mounts, and no upgrade can change that under it. */
    private static LoadReply callCopy(Proc process, HotSpot jvm, String stem, Path library, String options) {
        String name = stem + "-" + (System.nanoTime() & Long.MAX_VALUE) + ".so";
        LoadReply reply = new LoadReply(List.of("-1"));
        for (String place : TrackerLibraries.places(process)) {
            try (ExitDelay delay = new ExitDelay();
                    Folder folder = Folder.open(process, place)) {
                try (OutputStream out = Channels.newOutputStream(folder.create(name))) {
                    Files.copy(library, out);
                    reply = new LoadReply(
                            jvm.actions().loadAgent(folder.name().resolve(name).toString(), options));
                } finally {
                    folder.delete(name);
                }
            } catch (IOException full) {
                reply = reply.code().isPresent() ? reply : new LoadReply(List.of("-1"));
            }
            if (reply.lines().isEmpty() || reply.code().isPresent()) {
                return reply;
            }
        }
        return TrackerLibraries.sees(process, library)
                ? new LoadReply(jvm.actions().loadAgent(library.toString(), options))
                : reply;
    }
}
