package dev.tidemark.internal.sources.core;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.evidence.EndSigns;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.sources.history.Histories;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.live.LookEvidence;
import dev.tidemark.internal.sources.live.Memory;
import dev.tidemark.internal.tracker.Ending;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a core says of its process.
 *
 * @param signal the one that it died of, or 0 if it ran on
 * @param origin sentences on what the core is, and which {@code libjvm.so} it was read with
 * @param noHolders why they are missing, if they were wanted
 */
public record DumpedProcess(
        Memory memory,
        int signal,
        List<String> origin,
        @Nullable String buildId,
        @Nullable Problem noHolders,
        boolean cutShort) {
    public DumpedProcess {
        origin = List.copyOf(origin);
    }

    public History history() {
        History.Builder draft = Histories.draft(memory, History.CORE);
        long millis = memory.time().toEpochMilli();
        draft.pid = memory.pid() == 0 ? null : draft.pid;
        draft.mark = null;

        draft.peakRss = null;
        draft.facts = LookEvidence.facts(memory, memory.tracking(), false);
        LookEvidence.add(draft.readings, millis, memory);
        draft.readings.add(Meter.MAPPINGS, millis, (long) memory.files().mappings());
        Vm vm = memory.vm();
        if (vm != null) {
            draft.readings
                    .add(Meter.CLASSES, millis, vm.liveClasses())
                    .add(Meter.HEAP_USED, millis, vm.usedHeap())
                    .add(Meter.HEAP_SURVIVED, millis, vm.survivedHeap())
                    .add(Meter.DIRECT, millis, vm.ownMalloc().direct());
        }
        Optional.ofNullable(memory.holders()).ifPresent(holders -> draft.readings.add(new Census(millis, holders)));
        if (signal != 0) {
            draft.ending = Ending.of(null, Ending.SIGNALLED + signal);
            draft.signs = EndSigns.of(Ending.signalName(signal), EndSigns.Sign.CORE);
        }
        return draft.build();
    }
}
