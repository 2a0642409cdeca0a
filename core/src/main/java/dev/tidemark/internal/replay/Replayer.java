package dev.tidemark.internal.replay;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Cgroups;
import dev.tidemark.internal.linux.Fields;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.replay.plan.Plan;
import dev.tidemark.internal.replay.plan.Recorded;
import dev.tidemark.internal.replay.plan.TraceCompiler;
import dev.tidemark.internal.replay.trace.MallocTrace;
import dev.tidemark.internal.replay.trace.MallocTraceFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compiles a malloc trace, and has it played against each allocator in turn, round after round. */
public final class Replayer {
    /** What is left to the rest of the machine. */
    private static final long RESERVE = 64 * MIB;

    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final ReplayRequest request;
    private final Steps steps;
    private final List<Player> players = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();

    /**
     * What to replay, and how.
     *
     * @param plan a new file for the plan
     * @param paced whether to keep the recorded pauses
     */
    public record ReplayRequest(
            Path trace,
            Path plan,
            Supplier<Path> player,
            List<Candidate> candidates,
            int repeats,
            Duration settle,
            boolean paced,
            @Nullable Path cgroup) {
        public ReplayRequest {
            candidates = List.copyOf(candidates);
        }
    }

    /** Is told what is being done, and how much of it is done. */
    public interface Steps {
        void at(String step, double share);
    }

    private Replayer(ReplayRequest request, Steps steps) {
        this.request = request;
        this.steps = steps;
    }

    public static Replay run(ReplayRequest request, Steps steps) throws IOException {
        Replayer replayer = new Replayer(request, steps);
        try {
            return replayer.run();
        } finally {
            replayer.players.forEach(Player::close);
        }
    }

    /** Reads a trace's header, and none of its records. */
    public static MallocTrace about(Path file) throws IOException {
        try (MallocTraceFile trace = MallocTraceFile.open(file)) {
            return trace.about();
        }
    }

    private record Compiled(Recorded recorded, long need) {}

    private Replay run() throws IOException {
        Compiled compiled = compile();
        if (compiled.recorded().samples() == 0 && !request.candidates().isEmpty()) {
            throw new Problem("the trace has no malloc to replay", "record for longer, or copy it again, whole");
        }
        long room = room();
        boolean fits = compiled.need() < room;
        String shortage =
                "the trace needs " + Sizes.of(compiled.need()) + " to replay, and " + Sizes.of(room) + " is free here";
        if (!fits && !request.candidates().isEmpty()) {
            throw new Problem(shortage, "replay it on a larger machine, or add --summary for the sums alone");
        } else if (!fits) {
            notes.add("There are no times, since " + shortage + ".");
        }
        Map<Candidate, List<Player>> runs = playAll(compiled);
        Map<Integer, Long> nanos = fits ? timeCalls(compiled) : Map.of();
        List<Replay.Trial> trials = new ArrayList<>();
        List<Replay.Failure> failures = new ArrayList<>();
        awaitSettling();
        runs.forEach((candidate, each) -> {
            String failure = failure(candidate, each);
            if (failure.isEmpty()) {
                trials.add(Player.trial(each));
                if (!each.get(0).said().isEmpty()) {
                    notes.add(candidate.name() + " said: " + each.get(0).said());
                }
            } else {
                failures.add(new Replay.Failure(candidate, failure));
            }
        });
        return new Replay(compiled.recorded(), nanos, request.settle(), request.repeats(), trials, failures, notes);
    }

    private static String failure(Candidate candidate, List<Player> runs) {
        return runs.stream()
                .map(Player::failure)
                .filter(reason -> !reason.isEmpty())
                .findFirst()
                .orElse(candidate.missing());
    }

    private Compiled compile() throws IOException {
        try (MallocTraceFile trace = MallocTraceFile.open(request.trace());
                FileChannel out =
                        FileChannel.open(request.plan(), StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
            out.position(Plan.HEADER);
            Plan plan = new Plan(window -> write(out, window));
            TraceCompiler compiler = new TraceCompiler(trace.about(), plan);
            steps.at("reading the trace", 0);
            Recorded recorded = compiler.finish(trace.play(compiler, share -> steps.at("reading the trace", share)));
            write(out.position(0), plan.header());
            notes.addAll(trace.notes());
            return new Compiled(recorded, recorded.peak() + plan.memory());
        } catch (OutOfMemoryError full) {
            throw new Problem(
                    "the trace has more live blocks than can be followed in this machine's memory",
                    "replay it on a larger one");
        }
    }

    private void write(FileChannel out, ByteBuffer bytes) {
        try {
            while (bytes.hasRemaining()) {
                out.write(bytes);
            }
        } catch (IOException failure) {
            throw new Problem(
                    "cannot write the plan in " + request.plan().getParent() + ": " + failure.getMessage(),
                    "set TMPDIR to a folder with as much room as the trace takes");
        }
    }

    /** What can be used without the kernel killing anything. */
    private long room() {
        long available = Fields.parse(Proc.text(Path.of("/proc/meminfo"))).number("MemAvailable", 0);
        Optional<Long> headroom = Cgroups.locate(Proc.self(), request.cgroup())
                .flatMap(Cgroups::read)
                .map(Cgroup::headroom);
        return Math.max(0, Math.min(available, headroom.orElse(available)) - RESERVE);
    }

    private Map<Candidate, List<Player>> playAll(Compiled compiled) throws IOException {
        Map<Candidate, List<Player>> runs = new LinkedHashMap<>();
        for (int round = 1; round <= request.repeats(); round++) {
            for (Candidate candidate : request.candidates()) {
                List<Player> own = runs.computeIfAbsent(candidate, key -> new ArrayList<>());
                if (failure(candidate, own).isEmpty()) {
                    String step = "round " + round + " of " + request.repeats() + ": " + candidate.name();
                    own.add(play(
                            compiled,
                            step,
                            candidate,
                            request.paced() ? "paced" : "touch",
                            round == 1 ? request.settle() : Duration.ZERO));
                }
            }
        }
        return runs;
    }

    private Map<Integer, Long> timeCalls(Compiled compiled) throws IOException {
        Candidate system = new Candidate(Candidate.SYSTEM, "", Map.of(), 0, "");
        Player timed = play(compiled, "timing each call", system, "timed", Duration.ZERO);
        timed.awaitEnd();
        if (!timed.failure().isEmpty()) {
            notes.add("There are no times by type, since that pass failed: " + timed.failure() + ".");
            return Map.of();
        }
        return timed.rows();
    }

    /** A player that settles is idle, so the next may play meanwhile if there is plenty of memory. */
    private Player play(Compiled compiled, String step, Candidate candidate, String mode, Duration settle)
            throws IOException {
        if (room() < 4 * compiled.need() + 512 * MIB) {
            awaitSettling();
        }
        steps.at(step, 0);
        List<String> command = Stream.of(
                        request.player().get(), request.plan(), mode, candidate.trimMillis(), settle.toMillis(), room())
                .map(String::valueOf)
                .toList();
        Duration pauses = request.paced() ? compiled.recorded().trace().duration() : Duration.ZERO;
        Player player;
        try {
            player = new Player(command, candidate, PATIENCE.plus(settle).plus(pauses));
        } catch (IOException failure) {
            throw new Problem(
                    "cannot start the player: " + failure.getMessage(),
                    "it needs glibc, and a folder that is not noexec");
        }
        players.add(player);
        player.awaitPlayed(share -> steps.at(step, share));
        if (settle.isZero()) {
            player.awaitEnd();
        }
        return player;
    }

    private void awaitSettling() {
        if (!players.isEmpty()
                && !request.candidates().isEmpty()
                && !request.settle().isZero()) {
            steps.at("waiting for allocators to settle", 0);
        }
        players.forEach(Player::awaitEnd);
    }
}
