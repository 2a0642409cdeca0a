package dev.tidemark.agent;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.sources.live.Memory;
import dev.tidemark.internal.sources.live.MemoryLook;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Tracking;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Emits the events of the ledger and of the owners. A look is too slow for JFR's own thread, and is left out when it
 * would cost too much.
 */
final class LookSampler {
    private static final int REST = 100;

    /** The first look also loads our classes. */
    private static final int FIRST_REST = 5;

    private static final Options OPTIONS = new Options(true, true, Duration.ofMillis(500), null);

    /** What a look may take of the program's heap, most of it for a copy of the tracker's state. */
    private static final long ROOM = 24L << 20;

    private final AtomicBoolean busy = new AtomicBoolean();
    private final Guard look = new Guard("ledger events", this::look);
    private volatile Deadline rested = Deadline.now();
    private volatile int rest = FIRST_REST;

    void request() {
        Runtime runtime = Runtime.getRuntime();
        if (rested.passed()
                && runtime.maxMemory() - runtime.totalMemory() + runtime.freeMemory() >= ROOM
                && !busy.getAndSet(true)) {
            Thread thread = new Thread(look, "tidemark-ledger");
            thread.setDaemon(true);
            thread.start();
        }
    }

    /** If a look fails, {@code busy} stays set, so that no other is started. */
    private void look() {
        long start = System.nanoTime();
        Memory memory = MemoryLook.at(Proc.self(), OPTIONS);
        memory.ledger().rows().forEach(LookSampler::commit);
        Tracking tracking = memory.tracking();
        if (tracking != null) {
            commit(tracking.total());
            tracking.owners().forEach(LookSampler::commit);
        }
        rested = Deadline.after(Duration.ofNanos(rest * (System.nanoTime() - start)));
        rest = REST;
        busy.set(false);
    }

    private static void commit(Row row) {
        AgentEvents.LedgerRow event = new AgentEvents.LedgerRow();
        event.kind = row.kind().id();
        event.resident = row.resident();
        event.committed = AgentEvents.orAbsent(row.committed());
        event.reserved = AgentEvents.orAbsent(row.reserved());
        event.estimated = row.basis() == Basis.ESTIMATED;
        event.commit();
    }

    private static void commit(Owner owner) {
        AgentEvents.OwnerEvent event = new AgentEvents.OwnerEvent();
        event.name = owner.name();
        event.live = owner.live();
        event.liveBlocks = owner.liveBlocks();
        event.mapped = owner.mapped();
        event.peak = owner.peak();
        event.blocksAtPeak = owner.blocksAtPeak();
        event.peakTime = owner.peakTime().toMillis();
        event.atTotalPeak = owner.atTotalPeak();
        event.commit();
    }
}
