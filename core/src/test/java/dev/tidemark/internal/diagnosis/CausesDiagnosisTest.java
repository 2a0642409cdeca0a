package dev.tidemark.internal.diagnosis;

import static dev.tidemark.internal.base.Sizes.MIB;
import static dev.tidemark.internal.diagnosis.SimulatedWalks.holder;
import static dev.tidemark.internal.diagnosis.SimulatedWalks.kept;
import static dev.tidemark.internal.diagnosis.SimulatedWalks.walk;
import static dev.tidemark.internal.holders.Holder.State.ORPHANED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Verdict;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Faults that show in several accounts, in made-up watches. */
class CausesDiagnosisTest {
    @ParameterizedTest
    @CsvSource({"7, 1", "8, 2"})
    void theLostObjectsOfOneLineAndTheCachedBlocksThatTheyKeepAreOneLeak(int line, int findings) {
        String library = "librocksdbjni.so";
        Report report = new SimulatedProcess()
                .line(library, time -> 110 * time, "org.rocksdb.RocksDB.iterator", "app.Store.scan:7")
                .line(library, time -> 45 * time, "org.rocksdb.BlockFetcher.read", "app.Store.scan:" + line)
                .walked(walk(holder(ORPHANED, "", "rocksdb::DBIter", 18_000, 0, "9000x18000")))
                .through(SimulatedProcess.Source.LEAKS);
        assertThat(report.findings()).hasSize(findings).allMatch(finding -> finding.verdict() == Verdict.LEAK);
        assertThat(report.findings().stream().mapToLong(Finding::bytes).sum()).isEqualTo(155 * MIB);
    }

    @ParameterizedTest
    @CsvSource({"45, Part of it is held by", "100, It is held by"})
    void aHolderIsSaidToHaveOnlyAsMuchAsItHas(long mebibytes, String sentence) {
        assertThat(SimulatedWalks.text(new SimulatedProcess()
                        .line("libpack.so", time -> 40 * time, "app.Native.open", "app.Packer.pack:7")
                        .line("libpack.so", time -> 57 * time, "app.Native.write", "app.Packer.pack:9")
                        .walked(walk(kept("app.Packer.all", "app.Native", 16 * mebibytes, "65536x" + 16 * mebibytes)))
                        .through(SimulatedProcess.Source.LEAKS)))
                .contains(sentence + " Packer.all");
    }
}
