package dev.tidemark.internal.sources.live;

import dev.tidemark.internal.diagnosis.Diagnosis;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.diagnosis.wording.WalkDoubts;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.holders.WalkProgress;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Options;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A walk that was asked for by itself, with its diagnosis. The rules need the ledger too, so a look comes first.
 *
 * @param growth since the baseline, if there is one
 */
public record JudgedHolders(
        Memory memory,
        Holders holders,
        Report report,
        @Nullable HoldersGrowth growth) {
    public static JudgedHolders at(
            Proc process, Options options, boolean pause, WalkProgress progress, @Nullable HoldersBaseline baseline) {
        Duration forTheLook =
                Collections.min(List.of(Options.DEFAULT_BUDGET, options.budget().dividedBy(4)));
        Memory memory = MemoryLook.at(process, new Options(options.readMemory(), false, forTheLook, options.cgroup()));
        Holders holders = HoldersLook.at(process, options, pause, progress);
        HoldersGrowth growth = baseline == null
                ? null
                : HoldersGrowth.between(
                        baseline,
                        new HoldersBaseline(memory.process(), memory.time(), holders.basis(), holders.holders()));
        Report report = Diagnosis.of(LookEvidence.of(memory.with(holders)));
        HoldersGrowth.Change grown = growth == null ? null : growth.notable().orElse(null);
        if (growth != null && grown != null) {
            report = report.withDoubt(WalkDoubts.grew(grown.holder(), grown.bytes(), growth.span(), growth.basis()));
        } else if (report.allClear() != null && holders.doubt() != null) {
            report = report.withDoubt(WalkDoubts.ESTIMATED);
        } else if (report.allClear() != null && holders.malloc() == null) {
            report = report.withDoubt(WalkDoubts.NO_BLOCKS);
        }
        return new JudgedHolders(memory, holders, report, growth);
    }
}
