package dev.tidemark.internal.process;

import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.runtime.hotspot.HotSpot;
import dev.tidemark.internal.tracker.StateFile;
import dev.tidemark.internal.tracker.Tracking;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Gets the tracker running in a JVM, if it is not yet, and holds a lease on it. */
public final class TrackerLoader {
    private static final int ATTEMPTS = 3;
    private static final Duration STOPPING = Duration.ofSeconds(2);

    /** The keys are the values of {@code enum outcome} in {@code tracker.h}. */
    private static final Map<Integer, String> REFUSALS = Map.of(
            10,
            "an older tracker is in it",
            11,
            "it cannot open or map 6 MiB for the state (it may be at a ulimit)",
            12,
            "its malloc, free and malloc_usable_size do not come from one library (see what its LD_PRELOAD has)",
            13,
            "it cannot start three more threads",
            15,
            "this kernel's pages are not of 4 KiB");

    private static final int NO_TRACE = 16;
    private static final int TRACE_BUSY = 17;

    private static final String AT_START = "restart it with the option from 'tidemark jvm-options --state FILE'";

    private TrackerLoader() {}

    /**
     * How to load the tracker. One that is in the process already stays as it is.
     *
     * @param heapSamples whether to sample the Java heap, or null to do so wherever that is harmless
     */
    public record Request(Supplier<Path> library, @Nullable Boolean heapSamples) {}

    public static Optional<String> heapOption(@Nullable Boolean heapSamples) {
        return Optional.ofNullable(heapSamples).map(on -> on ? "heap=on" : "heap=off");
    }

    /** The tracker may stop between our finding it and our lease, if its last reader leaves just then. */
    public static StateFile lease(Proc process, Request request) {
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            Optional<StateFile> state = running(process);
            if (state.isPresent()) {
                return state.get();
            }
            load(
                    process,
                    request.library(),
                    "lease"
                            + heapOption(request.heapSamples())
                                    .map(option -> "," + option)
                                    .orElse(""));
        }
        return running(process)
                .orElseThrow(() -> new Problem(
                        "the tracker is in pid " + process.pid() + ", but its state cannot be opened from here",
                        "run as its user, or as root with CAP_SYS_PTRACE"));
    }

    private static Optional<StateFile> running(Proc process) {
        try (Target target = Target.withoutSizes(process, false)) {
            StateFile state = StateFile.of(process, target.space()).orElse(null);
            if (state == null) {
                return Optional.empty();
            }
            state.lease();
            // A tick that began after the lease has seen it, and one that follows shows that the tracker went on.
            Duration leased = state.read().run().elapsed().plusMillis(150);
            Deadline deadline = Deadline.after(STOPPING);
            Tracking.TrackedRun run;
            do {
                LockSupport.parkNanos(20_000_000);
                run = state.read().run();
            } while (run.leased()
                    && run.status() == Tracking.Status.RUNNING
                    && run.elapsed().compareTo(leased) < 0
                    && !deadline.passed());
            if (run.status() != Tracking.Status.RUNNING) {
                state.close();
                return Optional.empty();
            }
            return Optional.of(state);
        } catch (IOException failure) {
            throw new Problem(
                    "cannot lock the tracker's state in pid " + process.pid() + " (" + failure.getMessage() + ")",
                    "keep the state on a local disk");
        }
    }

    public static void load(Proc process, Supplier<Path> library, String options) {
        try (Target target = Target.withoutSizes(process, false)) {
            HotSpot jvm = target.hotSpot(true)
                    .orElseThrow(() -> cannot(
                            process,
                            "it is not a HotSpot JVM",
                            "'tidemark memory " + process.pid() + "' works on any process"));
            if (jvm.actions().refusesAgents()) {
                throw switchedOff(process);
            }
            requireAttach(process, jvm);
            AgentLoader.LoadReply reply = AgentLoader.inTurn(
                    process, () -> AgentLoader.call(process, jvm, StateFile.LIBRARY, library, options));
            requireAttach(process, jvm);
            Optional<Integer> code = reply.code();
            if (reply.switchedOff()) {
                throw switchedOff(process);
            } else if (code.isEmpty()) {
                String said = reply.text();
                throw cannot(
                        process,
                        "it could not load the library" + (said.isEmpty() ? "" : " (" + said + ")"),
                        "it needs a /tmp, /var/tmp or working folder that has room and is not noexec, or else to see "
                                + library.get() + " at that path");
            } else if (code.get() == NO_TRACE) {
                throw new Problem(
                        "pid " + process.pid() + " cannot make the file of the malloc trace",
                        "name a new one in a folder that it can write, as it sees that");
            } else if (code.get() == TRACE_BUSY) {
                throw new Problem(
                        "pid " + process.pid() + " is recording a malloc trace already",
                        "replay that one, or wait for its end");
            } else if (code.get() != 0) {
                throw cannot(
                        process,
                        REFUSALS.getOrDefault(code.get(), "the tracker gave error " + code.get()),
                        "'tidemark memory " + process.pid() + "' needs no tracker");
            }
        }
    }

    private static void requireAttach(Proc process, HotSpot jvm) {
        jvm.attachClosed().ifPresent(reason -> {
            throw process.alive() ? cannot(process, reason, "otherwise, " + AT_START) : Target.ended(process);
        });
    }

    private static Problem switchedOff(Proc process) {
        return cannot(process, "it runs with -XX:-EnableDynamicAgentLoading", AT_START);
    }

    private static Problem cannot(Proc process, String reason, String nextStep) {
        return new Problem("cannot track pid " + process.pid() + ": " + reason, nextStep);
    }
}
