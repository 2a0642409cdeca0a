package dev.tidemark.internal.sources.files;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.diagnosis.catalogue.Catalogue;
import dev.tidemark.internal.diagnosis.rules.Thresholds;
import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.evidence.Exhaustion;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.holders.dump.HeapDump;
import dev.tidemark.internal.holders.dump.HprofReader;
import dev.tidemark.internal.holders.walk.DumpWalk;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.live.HoldersLook;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Who held the memory in a heap dump.
 *
 * @param failed the thread that ran out of memory, if that is why the JVM wrote the dump
 * @param likelyMax a hint of how large the heap could be
 */
public record DumpLook(
        String name,
        Instant time,
        Holders holders,
        HeapDump.@Nullable DumpThread failed,
        @Nullable Long likelyMax) {
    /** The walk itself needs about this share of what the graph takes. */
    private static final double FOR_THE_GRAPH = 0.75;

    /** A dump is read from start to end, so a gzipped one needs no copy. */
    public static DumpLook at(InputFile file) throws IOException {
        return Files.isRegularFile(file.name()) ? at(file.name()) : file.read(DumpLook::at);
    }

    private static DumpLook at(Path file) throws IOException {
        long started = System.nanoTime();
        HeapDump dump = HprofReader.read(file, Math.round(FOR_THE_GRAPH * (double) HoldersLook.room()));
        Holders holders = DumpWalk.of(dump, HoldersLook::origin);
        if (holders.heap().objects() == 0) {
            throw dump.damage() == Holders.Doubt.OUT_OF_ROOM
                    ? new Problem(
                            "Tidemark has no room here to read the heap dump " + file,
                            "read it where a third of its size is free")
                    : new Problem(
                            file + " is a heap dump that "
                                    + (dump.damage() == Holders.Doubt.CUT_SHORT ? "ends" : "is damaged")
                                    + " before its first object",
                            "take it again, onto a disk that has room");
        }
        return new DumpLook(
                String.valueOf(file.getFileName()),
                dump.time(),
                holders.timed(Duration.ofNanos(System.nanoTime() - started), null),
                dump.outOfMemory().orElse(null),
                dump.classes().maxDirect());
    }

    public History history() {
        History.Builder draft = new History.Builder("heap dump");
        draft.name = name;
        draft.start = time.toEpochMilli();
        draft.end = draft.start;
        draft.readings.add(new Census(draft.start, holders));
        if (failed != null) {
            long live = holders.heap().live();
            // The hint can be too high, so it only counts against a heap that is small.
            boolean doubtful = holders.doubt() != null || live >= Thresholds.LARGE_HEAP;
            draft.exhausted = Exhaustion.ofError(live, doubtful ? null : likelyMax);
            draft.event = "The JVM wrote it at an OutOfMemoryError in thread \"" + failed.name() + "\""
                    + Catalogue.userFrame(failed.frames(), "")
                            .map(frame -> ", at " + frame.text())
                            .orElse("")
                    + (draft.exhausted == Exhaustion.HEAP
                            ? ". That is where memory ran out, and need not be who took it."
                            : ".");
        }
        Optional.ofNullable(holders.doubt()).map(DumpLook::damage).ifPresent(draft.notes::add);
        return draft.build();
    }

    private static String damage(Holders.Doubt doubt) {
        return (doubt == Holders.Doubt.CUT_SHORT
                        ? "The heap dump is cut short"
                        : doubt == Holders.Doubt.OUT_OF_ROOM
                                ? "Tidemark had no room for all of the heap dump"
                                : "The heap dump is damaged")
                + ". This is what came before, and it can have garbage in it.";
    }
}
