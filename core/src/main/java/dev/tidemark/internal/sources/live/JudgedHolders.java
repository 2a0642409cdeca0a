package dev.tidemark.internal.sources.live;

import dev.tidemark.internal.diagnosis.Diagnosis;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.holders.WalkProgress;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Options;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/** A walk that was asked for by itself, with its diagnosis. The rules need the ledger too, so a look comes first. */
public record JudgedHolders(Memory memory, Holders holders, Report report) {
    public static JudgedHolders at(Proc process, Options options, boolean pause, WalkProgress progress) {
        Duration forTheLook =
                Collections.min(List.of(Options.DEFAULT_BUDGET, options.budget().dividedBy(4)));
        Memory memory = MemoryLook.at(process, new Options(options.readMemory(), false, forTheLook, options.cgroup()));
        Holders holders = HoldersLook.at(process, options, pause, progress);
        return new JudgedHolders(memory, holders, Diagnosis.of(LookEvidence.of(memory.with(holders))));
    }
}
