package dev.tidemark.internal.process;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.linux.Fields;
import dev.tidemark.internal.linux.Proc;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * A process whose threads are all stopped, each wherever it was, so possibly in the middle of a collection. The program in
 * {@code pauser.c} holds them. They run again when it ends: on {@link #close}, at the limit, or when we die.
 */
public final class Pause implements AutoCloseable {
    private static final String WITHOUT = "or run without --pause";

    /**
     * One thread, as it was when it stopped.
     *
     * @param ownTid the thread's id as the process itself sees it
     * @param registers the general ones
     */
    public record StoppedThread(long ownTid, long stackPointer, List<Long> registers) {
        public StoppedThread {
            registers = List.copyOf(registers);
        }
    }

    private final Proc process;
    private final Process pauser;
    private final Deadline end;
    private final List<StoppedThread> threads;

    private Pause(Proc process, Process pauser, Deadline end, List<StoppedThread> threads) {
        this.process = process;
        this.pauser = pauser;
        this.end = end;
        this.threads = threads;
    }

    /** Returns once every thread has stopped. The limit counts from the call. */
    public static Pause of(Proc process, Duration limit) {
        if (process.isSelf()) {
            throw new Problem(
                    "a JVM cannot pause itself",
                    "run 'tidemark holders " + process.pid() + " --pause' from outside it");
        }
        Path program = TrackerLibraries.installed().pauser();
        try {
            return OpenedMemory.permitTracing(process, () -> start(program, process, limit));
        } catch (Problem problem) {
            OpenedMemory.forbidTracing(process);
            throw problem;
        }
    }

    private static Pause start(Path program, Proc process, Duration limit) {
        // The pid of a process that has ended may be another's by now.
        if (!process.alive()) {
            throw process.ended();
        }
        Deadline end = Deadline.after(limit);
        Process pauser = launch(program, process, limit);
        try {
            return new Pause(process, pauser, end, awaitThreads(pauser, process, end));
        } catch (RuntimeException failure) {
            stop(pauser);
            throw failure;
        }
    }

    private static Process launch(Path program, Proc process, Duration limit) {
        try {
            return new ProcessBuilder(
                            program.toString(),
                            String.valueOf(process.pid()),
                            String.valueOf(Math.max(1, limit.toMillis())))
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
        } catch (IOException failure) {
            throw new Problem(
                    "cannot start " + program, "make it executable, on a file system that is not noexec, " + WITHOUT);
        }
    }

    private static List<StoppedThread> awaitThreads(Process pauser, Proc process, Deadline end) {
        List<String> lines = pauser.inputReader(US_ASCII).lines().toList();
        String last = lines.isEmpty() ? "" : lines.get(lines.size() - 1);
        if (!last.equals("paused")) {
            throw failure(process, last, end);
        }
        boolean otherNamespace = process.ownPid() != process.pid();
        return lines.subList(0, lines.size() - 1).stream()
                .map(line -> parse(line.split(" "), process, otherNamespace))
                .toList();
    }

    private static StoppedThread parse(String[] words, Proc process, boolean otherNamespace) {
        long tid = Long.parseLong(words[1]);
        return new StoppedThread(
                otherNamespace ? Proc.innermostId(status(process, words[1]), -tid) : tid,
                Long.parseUnsignedLong(words[2], 16),
                Stream.of(words)
                        .skip(3)
                        .map(word -> Long.parseUnsignedLong(word, 16))
                        .toList());
    }

    private static Fields status(Proc process, String tid) {
        return Fields.parse(Proc.text(process.path("task/" + tid + "/status")));
    }

    private static Problem failure(Proc process, String answer, Deadline end) {
        String cannot = "cannot pause pid " + process.pid() + ": ";
        String tid = answer.substring(answer.indexOf(' ') + 1);
        if (!process.alive()) {
            return process.ended();
        } else if (answer.startsWith("running ")) {
            return new Problem(
                    Problem.Reason.NO_ANSWER,
                    cannot + "its thread " + tid + " did not stop within 2 s, as when it waits for a disk",
                    "try again, " + WITHOUT);
        } else if (!answer.startsWith("refused ")) {
            return new Problem(
                    Problem.Reason.NO_ANSWER,
                    cannot + (end.passed() ? "the time was up" : "tidemark-pauser ended")
                            + " before its threads had stopped",
                    "try again, " + WITHOUT);
        }
        long tracer = status(process, tid).number("TracerPid", 0);
        if (tracer != 0) {
            return new Problem(
                    cannot + "pid " + tracer + " traces it already, as a debugger or another pause does",
                    "wait until that has ended, " + WITHOUT);
        }
        return OpenedMemory.obstacle(process)
                .map(reason ->
                        new Problem(cannot + "the kernel refuses ptrace, since " + reason, "run without --pause"))
                .orElseGet(() -> new Problem(
                        cannot + "the kernel refuses ptrace",
                        OpenedMemory.of(process).isEmpty()
                                ? "add --open, " + WITHOUT
                                : "allow it in the seccomp, AppArmor or SELinux profile, " + WITHOUT));
    }

    public List<StoppedThread> threads() {
        return threads;
    }

    /** Whether no thread has run since the pause began. Ask after reading. It costs a read of a file in {@code /proc}. */
    public boolean holds() {
        return process.stat().filter(Proc.Stat::stopped).isPresent() && pauser.isAlive() && !end.passed();
    }

    /** The threads run again by the time that this returns. */
    @Override
    public void close() {
        stop(pauser);
        OpenedMemory.forbidTracing(process);
    }

    private static void stop(Process pauser) {
        pauser.destroyForcibly().onExit().join();
    }
}
