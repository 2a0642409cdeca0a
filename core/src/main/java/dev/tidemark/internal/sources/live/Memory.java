package dev.tidemark.internal.sources.live;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Identity;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.MappedFiles;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.linux.Container;
import dev.tidemark.internal.linux.Footprint;
import dev.tidemark.internal.linux.ProcessGroup;
import dev.tidemark.internal.runtime.Nmt;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.tracker.Tracking;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One look at a process. {@code vm} is absent when it is not HotSpot, {@code holders} unless its heap was walked too, and
 * {@code tracking} when the tracker is not in it.
 */
public record Memory(
        Identity process,
        Instant time,
        Footprint footprint,
        Ledger ledger,
        Malloc malloc,
        MappedFiles files,
        @Nullable Vm vm,
        @Nullable Nmt nmt,
        @Nullable Container container,
        @Nullable List<ProcessGroup> children,
        @Nullable Holders holders,
        @Nullable Tracking tracking,
        Access access) {

    public int pid() {
        return process.pid();
    }

    public long rss() {
        return footprint.rss();
    }

    /** RSS less the pages that it counts more than once. */
    public long trueSize() {
        return rss() - repeated();
    }

    private long repeated() {
        return ledger.children(Kind.JAVA_HEAP).stream()
                .filter(child -> child.name().equals(Row.Child.REPEATED))
                .mapToLong(Row.Child::resident)
                .sum();
    }

    public @Nullable Long limit() {
        return container == null ? null : container.cgroup().limit();
    }

    /** The file names of its native libraries, and then of its open jars. */
    public List<String> libraries() {
        return Stream.concat(
                        ledger.children(Kind.LIBRARIES).stream().map(Row.Child::name),
                        vm == null ? Stream.of() : vm.jars().stream())
                .toList();
    }

    /** Malloc that NMT does not see, which is what libraries took for themselves, plus the allocator's headers. */
    public @Nullable Long mallocOutsideNmt() {
        Long inUse = malloc.inUse();
        return nmt == null || inUse == null ? null : Math.max(0, inUse - nmt.malloced());
    }

    public Memory withNote(String note) {
        List<String> notes = new ArrayList<>(access.notes());
        notes.add(note);
        return new Memory(
                process,
                time,
                footprint,
                ledger,
                malloc,
                files,
                vm,
                nmt,
                container,
                children,
                holders,
                tracking,
                new Access(access.readMemory(), access.attach(), access.refusal(), notes));
    }

    public Memory with(Holders walked) {
        return new Memory(
                process, time, footprint, ledger, malloc, files, vm, nmt, container, children, walked, tracking,
                access);
    }
}
