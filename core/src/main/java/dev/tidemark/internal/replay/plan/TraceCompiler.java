package dev.tidemark.internal.replay.plan;

import dev.tidemark.internal.replay.trace.MallocTrace;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Turns a trace's operations into a plan and into sums, in memory that follows its live blocks and threads. */
public final class TraceCompiler implements MallocTrace.Operations {
    private static final int MAX_NAMES = 10_000;

    private final int pid;
    private final Plan plan;
    private final Addresses addresses = new Addresses();
    private final LiveBlocks blocks;
    private final Ranges ranges = new Ranges();
    private final Map<Integer, RecordedThread> callers = new HashMap<>();
    private final Map<String, Recorded.ThreadSums> byName = new HashMap<>();
    private RecordedThread caller = new RecordedThread(ENDED_THREADS);
    private long unknownFrees;

    /** A thread of the recorded program. */
    private static final class RecordedThread {
        final int number;
        String name = "unnamed";
        Plan.@Nullable Worker worker;
        int reallocating = Addresses.NONE;
        long mallocs;
        long reallocs;
        long frees;

        RecordedThread(int number) {
            this.number = number;
        }
    }

    public TraceCompiler(MallocTrace trace, Plan plan) {
        this.pid = trace.pid();
        this.plan = plan;
        this.blocks = new LiveBlocks(trace);
        caller.name = "ending threads";
        caller.worker = plan.main();
        callers.put(ENDED_THREADS, caller);
    }

    @Override
    public void thread(int number, int tid) {
        if (number != caller.number) {
            caller = callers.computeIfAbsent(number, RecordedThread::new);
        }
        // glibc gives the first thread the main arena.
        if (tid == pid && caller.worker == null) {
            caller.worker = plan.main();
        }
    }

    @Override
    public void threadName(String name) {
        caller.name = caller.number == ENDED_THREADS ? caller.name : name;
    }

    @Override
    public void threadEnd() {
        if (caller.number != ENDED_THREADS) {
            Optional.ofNullable(caller.worker).ifPresent(plan::releaseWorker);
            retire(caller);
            callers.remove(caller.number);
            thread(ENDED_THREADS, 0);
        }
    }

    private void retire(RecordedThread done) {
        if (done.mallocs + done.reallocs + done.frees > 0) {
            String pattern = done.name.replaceAll("\\d+", "*");
            String name = byName.size() < MAX_NAMES || byName.containsKey(pattern) ? pattern : "other threads";
            byName.merge(
                    name,
                    new Recorded.ThreadSums(done.name, 1, done.mallocs, done.reallocs, done.frees),
                    (a, b) -> new Recorded.ThreadSums(a.name().equals(b.name()) ? a.name() : name, 0, 0, 0, 0)
                            .plus(a)
                            .plus(b));
        }
    }

    private Plan.Worker worker() {
        if (caller.worker == null) {
            caller.worker = plan.takeWorker();
        }
        return caller.worker;
    }

    @Override
    public void time(long millis) {
        plan.time(millis);
    }

    @Override
    public void allocate(
            MallocTrace.Call call, long address, long size, long usable, int owner, int type, int alignmentBits) {
        int old = Addresses.NONE;
        if (call == MallocTrace.Call.REALLOC) {
            old = caller.reallocating;
            caller.reallocating = Addresses.NONE;
        }
        if (address == 0) {
            release(old);
            return;
        }
        Plan.Worker worker = worker();
        int row = blocks.rowOf(owner, type);
        int slot = plan.newSlot();
        dropUnseen(addresses.put(address, slot));
        if (old == Addresses.NONE) {
            caller.mallocs++;
            blocks.add(slot, row, size, usable);
            plan.allocate(
                    worker,
                    slot,
                    row,
                    call == MallocTrace.Call.REALLOC ? MallocTrace.Call.MALLOC : call,
                    size,
                    alignmentBits);
        } else {
            caller.reallocs++;
            blocks.remove(old, false);
            blocks.add(slot, row, size, usable);
            plan.reallocate(worker, slot, row, size, old, blocks.size(old));
        }
    }

    /** A block whose address has come back was freed past the hooks. */
    private void dropUnseen(int slot) {
        if (slot != Addresses.NONE) {
            release(slot);
        }
    }

    private void release(int slot) {
        if (slot == Addresses.NONE) {
            unknownFrees++;
        } else {
            caller.frees++;
            blocks.remove(slot, true);
            plan.free(worker(), slot);
        }
    }

    @Override
    public void free(long address) {
        release(addresses.remove(address));
    }

    @Override
    public void reallocFrom(long address) {
        dropUnseen(caller.reallocating);
        caller.reallocating = addresses.remove(address);
    }

    @Override
    public void reallocFailed(long address) {
        if (caller.reallocating != Addresses.NONE && address != 0) {
            dropUnseen(addresses.put(address, caller.reallocating));
            caller.reallocating = Addresses.NONE;
        }
    }

    @Override
    public void map(long address, long size, int owner, boolean writable) {
        ranges.map(address, size, owner, writable);
    }

    @Override
    public void unmap(long address, long size) {
        ranges.unmap(address, size);
    }

    @Override
    public void protect(long address, long size, boolean writable) {
        ranges.protect(address, size, writable);
    }

    /** Ends the plan. */
    public Recorded finish(MallocTrace trace) {
        plan.flush();
        callers.values().forEach(this::retire);
        List<Recorded.ThreadSums> threads = byName.values().stream()
                .sorted(Comparator.comparingLong(Recorded.ThreadSums::samples)
                        .reversed()
                        .thenComparing(Recorded.ThreadSums::name))
                .toList();
        Recorded.ThreadSums all =
                threads.stream().reduce(new Recorded.ThreadSums("", 0, 0, 0, 0), Recorded.ThreadSums::plus);
        return new Recorded(
                trace,
                all.mallocs(),
                all.reallocs(),
                all.frees(),
                unknownFrees,
                blocks.peak(),
                blocks.types(),
                threads,
                ranges.sums(trace.owners()));
    }
}
