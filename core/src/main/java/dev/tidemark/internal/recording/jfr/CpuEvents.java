package dev.tidemark.internal.recording.jfr;

import dev.tidemark.internal.sources.history.CpuUse;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.Timeline;
import dev.tidemark.internal.sources.history.Topic;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import jdk.jfr.consumer.RecordedThread;
import org.jspecify.annotations.Nullable;

/** CPU and allocation. Each JVM has its own denominators, which its other events give, so shares are scaled at the end. */
final class CpuEvents {
    private static final int MAX_THREADS = 20_000;
    private static final long USUAL_PERIOD = 10_000;
    private static final long GAP_STEP = 50;

    private record ThreadKey(String name, long tid) {}

    private static final class Sums {
        double user;
        double system;
        double highest;
        int events;
        long last;

        @Nullable
        Long allocated;
    }

    private final Timeline.Builder timeline = new Timeline.Builder();
    private final Sums process = new Sums();
    private final Map<ThreadKey, Sums> threads = new HashMap<>();
    private final Map<Long, Integer> gaps = new HashMap<>();

    @Nullable
    Long machineProcessors;

    @Nullable
    Long containerProcessors;
    /** OpenJ9 does not divide a thread's load by the processors. */
    boolean threadsInCores;

    private long interval;
    private long intervalProcessors;
    private long covered;
    private boolean missing;

    void process(long time, EventValues event) {
        Double user = event.share("jvmUser");
        Double system = event.share("jvmSystem");
        Double machine = event.share("machineTotal");
        if (user == null || system == null) {
            missing = true;
            return;
        }
        Map<String, Long> values =
                new HashMap<>(Map.of(Topic.USER, millionths(user), Topic.SYSTEM, millionths(system)));
        if (machine != null) {
            values.put(Topic.MACHINE, millionths(machine));
        }
        timeline.add(time, values);
        process.user += Math.min(1, user);
        process.system += Math.min(1, system);
        process.events++;
    }

    private static long millionths(double share) {
        return Math.round(Math.min(1, share) * Topic.MILLION);
    }

    /** Our own recordings say what the loads that follow are of. */
    void interval(EventValues event) {
        interval = event.number("interval");
        intervalProcessors = event.number("processors");
        covered += interval;
    }

    void thread(long time, EventValues event) {
        Double user = event.share("user");
        Double system = event.share("system");
        if (user == null || system == null) {
            missing = true;
            return;
        }
        Sums sums = sums(event.raw("eventThread"));
        long weight = covered > 0 ? interval * intervalProcessors : 1;
        sums.user += user * weight;
        sums.system += system * weight;
        sums.highest = Math.max(sums.highest, (user + system) * (covered > 0 ? intervalProcessors : 1));
        if (sums.events++ > 0 && time - sums.last >= GAP_STEP && gaps.size() < MAX_THREADS) {
            gaps.merge((time - sums.last + GAP_STEP / 2) / GAP_STEP, 1, Integer::sum);
        }
        sums.last = time;
    }

    void allocation(EventValues event) {
        Sums sums = sums(event.raw("thread"));
        sums.allocated = Math.max(event.number("allocated"), Objects.requireNonNullElse(sums.allocated, 0L));
    }

    private Sums sums(@Nullable Object value) {
        ThreadKey key = new ThreadKey("(unknown thread)", 0);
        if (value instanceof RecordedThread thread) {
            key = new ThreadKey(
                    Objects.requireNonNullElse(thread.getJavaName(), String.valueOf(thread.getOSName())),
                    thread.getOSThreadId());
        }
        return threads.computeIfAbsent(
                threads.size() < MAX_THREADS || threads.containsKey(key) ? key : new ThreadKey("(other threads)", 0),
                each -> new Sums());
    }

    void finish(History.Builder draft, long span, CpuUse.@Nullable Collecting gc) {
        Long active = containerProcessors == null ? machineProcessors : containerProcessors;
        boolean inCores =
                machineProcessors != null || (process.events == 0 && (covered > 0 || threadsInCores || active != null));
        double machine = machineProcessors == null ? 1 : machineProcessors.doubleValue();
        double scale = covered > 0 || threadsInCores || active == null || !inCores ? 1 : active.doubleValue();
        // An event of the JDK's stands for one period, which the usual gap between those of one thread gives away.
        long period = gaps.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .map(gap -> gap.getKey() * GAP_STEP)
                .orElse(USUAL_PERIOD);
        int most = threads.values().stream().mapToInt(sums -> sums.events).max().orElse(1);
        double whole = covered > 0 ? (double) covered : Math.max(Math.max(1, most), Math.floor((double) span / period));

        List<CpuUse.ThreadUse> uses = new ArrayList<>();
        threads.forEach((key, sums) -> {
            if (sums.events > 0 || Objects.requireNonNullElse(sums.allocated, 0L) > 0) {
                uses.add(new CpuUse.ThreadUse(
                        key.name(),
                        key.tid(),
                        sums.events == 0
                                ? null
                                : new CpuUse.Load(sums.user * scale / whole, sums.system * scale / whole),
                        sums.events == 0 ? null : Double.valueOf(sums.highest * scale),
                        sums.allocated));
            }
        });
        timeline.build().times(machine).points().forEach(point -> draft.add(Topic.CPU, point.millis(), point.values()));
        draft.cpu = new CpuUse(
                inCores || (process.events == 0 && uses.isEmpty()),
                process.events == 0
                        ? null
                        : new CpuUse.Load(
                                process.user * machine / process.events, process.system * machine / process.events),
                uses,
                gc);
        if (!draft.cpu.inCores()) {
            draft.notes.add("The recording does not say how many processors there were, so CPU is a share of them all"
                    + (threadsInCores ? ", and for a thread of one" : "")
                    + ". The event jdk.CPUInformation would give cores.");
        }
        if (missing) {
            draft.notes.add("Some CPU events have a negative or impossible value, and are left out.");
        }
    }
}
