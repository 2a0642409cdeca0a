package dev.tidemark.internal.sources.live;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.allocator.glibc.Allocator;
import dev.tidemark.internal.allocator.glibc.GlibcHeap;
import dev.tidemark.internal.allocator.glibc.HeapShapes;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Identity;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.ledger.Adjustments;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.ledger.FileNames;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.LedgerDraft;
import dev.tidemark.internal.ledger.MappedFiles;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Cgroups;
import dev.tidemark.internal.linux.Container;
import dev.tidemark.internal.linux.Fields;
import dev.tidemark.internal.linux.Footprint;
import dev.tidemark.internal.linux.Library;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.linux.Smaps;
import dev.tidemark.internal.linux.ThreadStacks;
import dev.tidemark.internal.process.Connection;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.process.Target;
import dev.tidemark.internal.runtime.Nmt;
import dev.tidemark.internal.runtime.ThreadPatterns;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.runtime.hotspot.HotSpot;
import dev.tidemark.internal.runtime.hotspot.JavaCommand;
import dev.tidemark.internal.runtime.hotspot.PerfData;
import dev.tidemark.internal.runtime.hotspot.VmText;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.StateFile;
import dev.tidemark.internal.tracker.Tracking;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One look at a process's memory: every source claims what it knows, most certain first, and the books are closed. */
public final class MemoryLook {
    private final Target target;
    private final Options options;
    private final @Nullable HotSpot jvm;
    private final Claims claims = new Claims();
    private final @Nullable Tracking tracking;

    private MemoryLook(Target target, Options options, @Nullable StateFile state) {
        this.target = target;
        this.options = options;
        this.jvm = target.hotSpot(options.attach()).orElse(null);
        this.tracking =
                state != null ? state.read() : TrackerClaims.read(target).orElse(null);
    }

    public static Memory at(Connection connection) {
        return at(connection.process(), connection.permits().look());
    }

    /** Changes nothing in the process, except that the first attach starts the JVM's listener thread. */
    public static Memory at(Proc process, Options options) {
        return at(process, options, null);
    }

    /** @param state the tracker's state, if it is open already */
    public static Memory at(Proc process, Options options, @Nullable StateFile state) {
        Optional<String> image = process.stat().map(Proc.Stat::image);
        try (Target target = new Target(process, options.readMemory())) {
            Memory memory = new MemoryLook(target, options, state).look();
            // What was read of a dying process is partly zeros.
            if (process.status().number("VmRSS") == null || !process.alive()) {
                throw Target.ended(process);
            }
            if (!process.stat().map(Proc.Stat::image).equals(image)) {
                throw new Problem("pid " + process.pid() + " became another program during the look", "run this again");
            }
            return memory;
        }
    }

    private Memory look() {
        Instant time = Instant.now();
        Proc process = target.process();
        AddressSpace space = target.space();
        MemoryReader reader = target.reader();
        Fields status = process.status();
        Optional<Path> cgroupFolder = Optional.ofNullable(options.cgroup()).or(() -> Cgroups.locate(process));
        Optional<Cgroup> cgroup = cgroupFolder.flatMap(Cgroups::read);
        long observer =
                cgroupFolder.equals(Cgroups.locate(Proc.self())) && Proc.self().pid() != process.pid()
                        ? Proc.self().status().number("RssAnon", 0)
                        : 0;

        TrackerClaims owned = new TrackerClaims(space, tracking);
        claims.addAll(owned.own());
        Optional<VmText.CHeap> totals = jvm == null ? Optional.empty() : jvm.claimKnown(claims);
        Map<Long, String> fullNames = jvm == null ? Map.of() : jvm.fullThreadNames(target.threadNames());
        ThreadStacks stacks =
                ThreadStacks.find(process.ownPid(), ThreadPatterns.of(target.threadNames(), fullNames), space, reader);
        claims.addAll(stacks.regions());
        Malloc malloc = target.allocator();
        Optional<GlibcHeap> walk = Optional.empty();
        if (reader != null) {
            claims.addAll(Library.zeroedData(reader));
            walk = malloc.glibc() ? GlibcHeap.walk(reader, claims, Deadline.after(options.budget())) : walk;
        }
        claims.addAll(owned.ofLibraries());
        if (walk.isEmpty()) {
            claims.addAll(Allocator.byShape(space, malloc));
        }
        if (jvm != null) {
            jvm.claimGuessed(claims);
        }

        claims.addAll(owned.ofJvm());
        if (walk.isEmpty() && malloc.glibc()) {
            HeapShapes.claimFull(space, claims, jvm == null ? 0 : jvm.metaspaceNotFound(claims));
        }
        FileNames files = new FileNames(space);
        LedgerDraft draft = new LedgerDraft(space, claims, files, target::resident);
        if (jvm != null) {
            Adjustments.completeMetaspace(draft, jvm.metaspaceByCounter(), HotSpot.METASPACE);
        }
        if (walk.isPresent()) {
            malloc = walk.get().malloc();
            for (GlibcHeap.MallocPart part : walk.get().parts()) {
                Adjustments.divideMalloc(
                        draft, part.name(), part.inUse(), part.retained(), part.unknown(), malloc.basis());
            }
            if (walk.get().doubt() == GlibcHeap.Doubt.SWAPPED) {
                Adjustments.addLargeBlocks(draft, walk.get().missed(), Allocator.LARGE_BLOCKS);
            }
        } else if (totals.isPresent() && malloc.glibc()) {
            VmText.CHeap heap = totals.get();
            malloc = new Malloc(Malloc.GLIBC, heap.glibcVersion(), heap.inUse(), Basis.MEASURED, null, null, List.of());
            Adjustments.divideMallocByTotals(draft, heap.inUse(), heap.free(), Allocator.LARGE_BLOCKS);
        }
        if (tracking != null) {
            Adjustments.nameOwners(
                    draft,
                    tracking.owners().stream().collect(Collectors.toMap(Owner::name, Owner::live, Long::sum)),
                    owned.rest());
        }
        Adjustments.countThreads(draft, stacks.threads(), stacks.deep(), stacks.named() ? null : ThreadStacks.UNNAMED);
        Vm vm = jvm == null ? null : jvm.describe(draft.resident(Kind.METASPACE), tracking != null);
        long repeated = vm == null ? 0 : Adjustments.separateZgcViews(draft, space, HotSpot.HEAP, vm.maxHeap());
        Adjustments.markEstimates(draft, target.countsPages());
        Ledger ledger = draft.close();

        Footprint footprint = footprint(status, repeated);
        Nmt nmt = jvm == null ? null : jvm.nmt().orElse(null);
        Long maxMappings = Fields.count(Proc.text(Path.of("/proc/sys/vm/max_map_count")));
        return new Memory(
                identity(),
                time,
                footprint,
                ledger,
                malloc,
                new MappedFiles(space.mappings().size(), maxMappings, files.deleted()),
                vm,
                nmt,
                cgroup.map(group -> container(group, footprint, ledger, observer))
                        .orElse(null),
                null,
                tracking,
                LookNotes.access(target, options, jvm, ledger, malloc, walk.orElse(null), repeated, tracking));
    }

    private Identity identity() {
        Proc process = target.process();
        String command = process.stat().map(Proc.Stat::command).orElse("");
        String name =
                JavaCommand.name(process.commandLine(), command, () -> jvm == null ? PerfData.NONE : jvm.counters());
        return new Identity(process.pid(), name, process.started());
    }

    private Footprint footprint(Fields status, long repeated) {
        Smaps smaps = target.smaps();
        // The kernel updates its high mark lazily.
        long peak = Math.max(smaps.rss(), status.number("VmHWM", 0));
        long shared = Math.max(0, status.number("RssShmem", 0) - repeated);
        return new Footprint(
                smaps.rss(),
                peak,
                smaps.pss(),
                smaps.swap(),
                smaps.anonymous(),
                shared,
                smaps.hugePages(),
                smaps.hugetlb());
    }

    /** ZGC allocates all of its heap file as it commits, so the cgroup is charged for pages that are not in RSS yet. */
    private Container container(Cgroup cgroup, Footprint footprint, Ledger ledger, long observer) {
        boolean zgc = target.space().first(Mapping::zgcHeap).isPresent();
        long heapFile = zgc ? ledger.row(Kind.JAVA_HEAP).map(Row::committed).orElse(0L) : 0;
        return new Container(
                cgroup, cgroup.shares(footprint.anonymous(), Math.max(footprint.sharedMemory(), heapFile), observer));
    }
}
