package dev.tidemark.internal.sources.live;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.allocator.BlockIndex;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.catalogue.Catalogue;
import dev.tidemark.internal.diagnosis.catalogue.UserCode;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.holders.WalkProgress;
import dev.tidemark.internal.holders.walk.Origin;
import dev.tidemark.internal.holders.walk.StoppedThread;
import dev.tidemark.internal.holders.walk.Walk;
import dev.tidemark.internal.holders.walk.WalkInput;
import dev.tidemark.internal.holders.walk.Walks;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.ledger.build.LedgerBuilder;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Cgroups;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.OpenedMemory;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.process.Pause;
import dev.tidemark.internal.process.Target;
import dev.tidemark.internal.runtime.hotspot.HotSpot;
import dev.tidemark.internal.runtime.hotspot.heap.JavaHeap;
import dev.tidemark.internal.tracker.StateFile;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Walks the heap and the native memory of a running JVM, to find who holds them. */
public final class HoldersLook {
    /** The walk's caches, its table of classes and its tree. */
    private static final long LEAST_ROOM = 24 * MIB;
    /** This much of the container's headroom is left to the JVM. */
    private static final long SPARED = 8 * MIB;
    /** About how fast a heap of small objects is walked. */
    private static final long BYTES_PER_SECOND = 250 * MIB;

    private static final Duration FOR_A_COLLECTION_TO_END = Duration.ofMillis(100);
    private static final Duration FOR_THE_ANSWER = Duration.ofSeconds(5);

    private final Proc process;
    private final Options options;
    private final WalkProgress progress;
    private final @Nullable StateFile state;
    private final Deadline deadline;
    private final Walks walks;
    private final long room;
    private final String cannot;
    private Duration paused = Duration.ZERO;

    private HoldersLook(
            Proc process, Options options, boolean pause, WalkProgress progress, @Nullable StateFile state) {
        this.state = state;
        this.process = process;
        this.options = options;
        this.progress = progress;
        this.deadline = Deadline.after(options.budget());
        this.walks = new Walks(pause);
        this.room = room();
        this.cannot = "cannot tell who holds the memory of pid " + process.pid() + ": ";
    }

    /**
     * Takes about the budget of the options at most.
     *
     * @throws Problem if the memory cannot be read, or if no walk was good enough to show
     */
    public static Holders at(Proc process, Options options, boolean pause, WalkProgress progress) {
        return at(process, options, pause, progress, null);
    }

    /** Walks with a tracker's state that is open already, or finds the state itself if {@code state} is null. */
    public static Holders at(
            Proc process, Options options, boolean pause, WalkProgress progress, @Nullable StateFile state) {
        return new HoldersLook(process, options, pause, progress, state).look(pause);
    }

    /** What we may take, of our own heap and of our own container. */
    public static long room() {
        Runtime runtime = Runtime.getRuntime();
        long inHeap = (runtime.maxMemory() - runtime.totalMemory() + runtime.freeMemory()) / 4 * 3;
        return Cgroups.locate(Proc.self())
                .flatMap(Cgroups::read)
                .map(Cgroup::headroom)
                .map(headroom -> Math.min(inHeap, headroom - SPARED))
                .orElse(inHeap);
    }

    private Holders look(boolean pause) {
        long started = System.nanoTime();
        boolean needsHelp;
        try (Target target = new Target(process, options.readMemory())) {
            HotSpot jvm = jvm(target);
            needsHelp = jvm.flags().on("UseZGC")
                    && !new JavaHeap(jvm.structs().orElseThrow(), jvm.flags()).isSelfContained();
            long size = target.smaps().anonymous()
                    + target.space().mappings().stream()
                            .filter(Mapping::zgcHeap)
                            .mapToLong(Mapping::pss)
                            .sum();
            long needed = LEAST_ROOM + size / 50;
            if (needed > room) {
                throw new Problem(
                        cannot + "that takes about " + Sizes.of(needed) + ", and Tidemark has only "
                                + Sizes.of(Math.max(0, room)) + " left to use",
                        "run it from outside the container, or from one with a limit of its own");
            } else if (pause) {
                announce(Duration.ofMillis(500 + 1000 * size / BYTES_PER_SECOND), needsHelp);
            }
        }
        do {
            walks.add(pause ? walkPaused(needsHelp) : walk(null));
            // Without a pause, the references of such a ZGC stay out of date until its next collection.
        } while (walks.wantsMore()
                && !deadline.passed()
                && !progress.interrupted()
                && (pause || !needsHelp || walks.answer().isPresent()));
        Holders found = walks.answer().orElseThrow(() -> refusal(pause, needsHelp));
        progress.answered(walks.bestTry());
        return found.timed(Duration.ofNanos(System.nanoTime() - started), pause ? paused : null);
    }

    /** A pause that the budget cuts short would hold the JVM up for little. The budget does not bound what ZGC itself has to do. */
    private void announce(Duration expected, boolean needsHelp) {
        Duration left = Duration.ofMillis(deadline.millisLeft());
        if (expected.dividedBy(2).compareTo(left) > 0) {
            throw new Problem(
                    cannot + "the pause would take about " + Sizes.span(expected)
                            + ", which is far more than the budget",
                    "'tidemark holders " + process.pid() + " --pause --budget "
                            + 2 * expected.plusSeconds(1).toSeconds() + "s' allows for that");
        }
        progress.pausing(needsHelp ? expected : Collections.min(List.of(expected, left)));
    }

    private Problem refusal(boolean pause, boolean needsHelp) {
        if (progress.interrupted()) {
            return Problem.interrupted();
        } else if (pause) {
            return new Problem(
                    cannot + "it was in the middle of a collection at each of " + Sizes.count(walks.tries(), "pause"),
                    "try again");
        }
        return new Problem(
                cannot
                        + (needsHelp
                                ? "ZGC has moved objects, and has not yet updated the references to them"
                                : "its collector kept moving objects during the walk"),
                "'tidemark holders " + process.pid() + " --pause' pauses the JVM and gives an exact answer");
    }

    private HotSpot jvm(Target target) {
        HotSpot jvm = target.hotSpot(false)
                .orElseThrow(() -> new Problem(
                        cannot + "it is not a HotSpot JVM",
                        "'tidemark memory " + process.pid() + "' shows where its memory is"));
        if (target.reader() == null) {
            throw new Problem(
                    cannot + "its memory cannot be read",
                    options.readMemory()
                            ? OpenedMemory.whyClosed(process, jvm).replace("tidemark memory", "tidemark holders")
                            : "run without --no-read-memory");
        } else if (!jvm.structuresRead()) {
            throw new Problem(
                    cannot + "HotSpot's structures were not found in its memory",
                    "'tidemark memory " + process.pid() + "' says why");
        }
        return jvm;
    }

    private Optional<Walk> walkPaused(boolean needsHelp) {
        long started = System.nanoTime();
        if (needsHelp) {
            try (Target target = Target.withoutSizes(process, false)) {
                HotSpot jvm = target.hotSpot(options.attach()).orElseThrow(process::ended);
                jvm.actions().updateReferences();
                jvm.attachClosed().ifPresent(reason -> {
                    throw new Problem(
                            cannot + "under ZGC that takes attaching, and " + reason,
                            "'tidemark memory " + process.pid() + "' shows where its memory is");
                });
            }
        }
        Optional<Walk> walk;
        try (Pause pause =
                Pause.of(process, Duration.ofMillis(deadline.millisLeft()).plus(FOR_THE_ANSWER))) {
            walk = walk(pause);
        }
        paused = paused.plusNanos(System.nanoTime() - started);
        if (walk.isEmpty()) {
            LockSupport.parkNanos(FOR_A_COLLECTION_TO_END.toNanos() << walks.tries());
        }
        return walk;
    }

    private Optional<Walk> walk(@Nullable Pause pause) {
        int number = walks.tries() + 1;
        try (Target target = new Target(process, true)) {
            HotSpot jvm = jvm(target);
            BlockIndex blocks = new BlockIndex();
            LedgerBuilder ledger = new LedgerBuilder(target, target.allocator(), jvm)
                    .budget(Duration.ofMillis(deadline.millisLeft() / 2))
                    .listing(blocks);
            fromState(target, StateFile::read).ifPresent(tracking -> ledger.tracked(tracking, Map.of()));
            boolean listed = ledger.build().walk() != null && blocks.isListed();
            Map<Long, StoppedThread> stopped = Stream.ofNullable(pause)
                    .flatMap(each -> each.threads().stream())
                    .collect(Collectors.toMap(
                            Pause.StoppedThread::ownTid,
                            thread -> new StoppedThread(thread.stackPointer(), thread.registers())));
            return Walk.of(
                    new WalkInput(
                            jvm.structs().orElseThrow(),
                            jvm.flags(),
                            target,
                            ledger.claims(),
                            listed ? blocks : null,
                            stopped,
                            () -> fromState(target, open -> {
                                        open.read();
                                        return open.heap().samples();
                                    })
                                    .orElse(List.of()),
                            HoldersLook::origin,
                            deadline,
                            room,
                            share -> {
                                progress.reached(number, share);
                                return !progress.interrupted();
                            },
                            () -> check(pause)),
                    walks.orphans());
        }
    }

    /** A lease lasts only while the state is open just once. */
    private <T> Optional<T> fromState(Target target, Function<StateFile, T> reading) {
        return state == null ? target.fromState(reading) : Optional.of(reading.apply(state));
    }

    /** What is read of a dying process is partly zeros. */
    private void check(@Nullable Pause pause) {
        if (process.status().number("VmRSS") == null || !process.alive()) {
            throw Target.ended(process);
        } else if (pause != null && !pause.holds()) {
            throw new Problem(cannot + "the pause ended before the walk", "try again, with a longer --budget");
        }
    }

    public static Origin origin(String name) {
        boolean primitiveArray = name.endsWith("[]") && Character.isLowerCase(name.charAt(0)) && !name.contains(".");
        return primitiveArray
                ? Origin.JDK
                : UserCode.isOwn(name) ? Origin.USER : Catalogue.isLibraryClass(name) ? Origin.LIBRARY : Origin.JDK;
    }
}
