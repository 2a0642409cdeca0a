package dev.tidemark.internal.management;

import dev.tidemark.MemoryLedger;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.diagnosis.Diagnosis;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.sources.live.LookEvidence;
import dev.tidemark.internal.sources.live.Memory;

/** Gives a look in the shape that the library promises. */
public final class Ledgers {
    private Ledgers() {}

    public static MemoryLedger of(Memory memory) {
        return new MemoryLedger(
                memory.rss(),
                memory.footprint().peakRss(),
                memory.limit(),
                memory.ledger().rows().stream().map(Ledgers::row).toList(),
                Diagnosis.of(LookEvidence.of(memory)).findings().stream()
                        .map(Ledgers::diagnosis)
                        .toList(),
                memory.access().notes());
    }

    private static MemoryLedger.Row row(Row row) {
        return new MemoryLedger.Row(
                row.kind().id(),
                row.resident(),
                row.committed(),
                row.reserved(),
                row.basis() == Basis.MEASURED,
                row.children().stream()
                        .map(child -> new MemoryLedger.Part(child.name(), child.resident()))
                        .toList());
    }

    static MemoryLedger.Finding diagnosis(Finding finding) {
        return new MemoryLedger.Finding(
                finding.verdict().id(),
                finding.subject(),
                finding.bytes(),
                finding.summary(),
                finding.evidence(),
                finding.advice());
    }
}
