package dev.tidemark.internal.recording.jfr;

import static dev.tidemark.internal.base.Sizes.GIB;
import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.linux.Fields;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.Topic;
import dev.tidemark.internal.tracker.Frame;
import dev.tidemark.internal.tracker.NativeStacks;
import dev.tidemark.internal.tracker.Site;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import jdk.jfr.consumer.RecordedEvent;
import org.jspecify.annotations.Nullable;

/** The calls of malloc and free in a {@code nativemem} recording of async-profiler, replayed to see what was live at each time. */
final class MallocEvents {
    /** Each thread's events are written in batches, so this many are sorted by time before the older half is replayed. */
    private static final int WINDOW = 1 << 19;

    private static final int MAX_BLOCKS = 1 << 22;
    private static final int MAX_STACKS = 20_000;
    private static final int MAX_FRAMES = 90;
    private static final long FIRST_READING_NANOS = 100_000_000;

    /** Readings get rarer as the recording goes on: this many to each doubling of its time. */
    private static final int READINGS_TO_A_DOUBLING = 30;

    private static final class Stack {
        final Site site;
        long bytes;
        long blocks;

        Stack(Site site) {
            this.site = site;
        }
    }

    /** A call of free has no stack. */
    private record Call(
            long nanos, long address, long size, @Nullable Stack stack) {}

    private final History.Builder draft;
    private final List<Call> waiting = new ArrayList<>();
    private final Map<List<Frame>, Stack> stacks = new HashMap<>();
    private final IdentityHashMap<Object, Stack> byTrace = new IdentityHashMap<>();
    private final Map<Long, Call> live = new HashMap<>();
    private long interval;
    private long first = -1;
    private long last;
    private long nextReading;
    private boolean anyFree;
    private boolean full;

    MallocEvents(History.Builder draft) {
        this.draft = draft;
    }

    void setting(EventValues event) {
        if (event.text("name").equals("nativemem")) {
            interval = Math.min(GIB, Objects.requireNonNullElse(Fields.count(event.text("value")), 0L));
        }
    }

    private static long nanos(RecordedEvent event) {
        Instant time = event.getStartTime();
        return time.getEpochSecond() * 1_000_000_000 + time.getNano();
    }

    void malloc(RecordedEvent recorded, EventValues event) {
        if (byTrace.size() > MAX_STACKS) {
            byTrace.clear();
        }
        Stack stack = byTrace.computeIfAbsent(
                Objects.requireNonNullElse(event.raw("stackTrace"), this), trace -> stack(event.frames()));
        add(new Call(nanos(recorded), event.number("address"), Math.min(1L << 40, event.number("size")), stack));
    }

    /** Once the table is full, a new stack keeps only its owner. */
    private Stack stack(List<Frame> all) {
        List<Frame> frames = all.stream()
                .dropWhile(frame -> frame.name().endsWith("_hook"))
                .limit(MAX_FRAMES)
                .toList();
        return stacks.computeIfAbsent(
                stacks.size() < MAX_STACKS || stacks.containsKey(frames)
                        ? frames
                        : frames.stream().limit(1).toList(),
                kept -> new Stack(NativeStacks.site(kept, 0, 0)));
    }

    void free(RecordedEvent recorded, EventValues event) {
        anyFree = true;
        add(new Call(nanos(recorded), event.number("address"), 0, null));
    }

    private void add(Call call) {
        waiting.add(call);
        if (waiting.size() >= WINDOW) {
            replay(WINDOW / 2);
        }
    }

    private void replay(int count) {
        waiting.sort(Comparator.comparingLong(Call::nanos));
        List<Call> due = waiting.subList(0, count);
        due.forEach(this::replay);
        due.clear();
    }

    private void replay(Call call) {
        first = first < 0 ? call.nanos() : first;
        last = Math.max(last, call.nanos());
        if (call.nanos() >= nextReading) {
            read(call.nanos());
            nextReading = call.nanos() + Math.max(FIRST_READING_NANOS, (call.nanos() - first) / READINGS_TO_A_DOUBLING);
        }
        Call before = live.get(call.address());
        if (before != null && before.nanos() > call.nanos()) {
            return;
        } else if (before != null) {
            count(before, -1);
            live.remove(call.address());
        }
        full |= live.size() >= MAX_BLOCKS;
        if (call.stack() != null && !full) {
            count(call, 1);
            live.put(call.address(), call);
        }
    }

    /** A block that is smaller than the interval of sampling stands for that many bytes. */
    private void count(Call call, int sign) {
        Stack stack = Objects.requireNonNull(call.stack());
        long bytes = Math.max(call.size(), interval);
        stack.bytes += sign * bytes;
        stack.blocks += sign * bytes / Math.max(1, call.size());
    }

    private List<Site> sites() {
        return stacks.values().stream()
                .filter(stack -> stack.bytes > 0)
                .sorted(Comparator.comparingLong(stack -> -stack.bytes))
                .map(stack ->
                        new Site(stack.site.owner(), false, stack.bytes, stack.blocks, 0, 0, 0, stack.site.frames()))
                .toList();
    }

    private void read(long nanos) {
        if (anyFree && !full) {
            List<Site> sites = sites();
            draft.add(Topic.OWNERS, nanos / 1_000_000, NativeStacks.byOwner(sites));
            draft.readings.addProfile(
                    nanos / 1_000_000,
                    sites.stream().filter(site -> site.live() >= 32 * KIB).toList());
            draft.stacks = new History.Stacks(sites, List.of(), "");
        }
    }

    /** Returns whether the recording had any such calls. */
    boolean finish() {
        replay(waiting.size());
        if (stacks.isEmpty()) {
            return false;
        } else if (!anyFree) {
            throw new Problem(
                    "this nativemem recording has no calls of free, so it cannot tell what was still held",
                    "record again without --nofree");
        }
        read(last);
        draft.formats.remove(History.OTHER_RECORDING);
        draft.formats.add(History.NATIVEMEM);
        draft.notes.add("The recording has only what malloc handed out while it ran"
                + (interval > 1 ? ", estimated from a sample every " + Sizes.of(interval) + "." : "."));
        if (full) {
            draft.notes.add(
                    "More than " + Sizes.count(MAX_BLOCKS)
                            + " blocks were live at once, and the figures end there. Record with --nativemem 1m to have fewer.");
        }
        return true;
    }
}
