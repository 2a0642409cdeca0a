package dev.tidemark.internal.sources.live;

import dev.tidemark.internal.base.Identity;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.MappedFiles;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.ledger.build.BuiltLedger;
import dev.tidemark.internal.ledger.build.LedgerBuilder;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Cgroups;
import dev.tidemark.internal.linux.Container;
import dev.tidemark.internal.linux.Fields;
import dev.tidemark.internal.linux.Footprint;
import dev.tidemark.internal.linux.OtherProcesses;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.linux.ProcessGroup;
import dev.tidemark.internal.linux.Smaps;
import dev.tidemark.internal.process.Connection;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.process.Target;
import dev.tidemark.internal.runtime.Nmt;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.runtime.hotspot.HotSpot;
import dev.tidemark.internal.runtime.hotspot.JavaCommand;
import dev.tidemark.internal.runtime.hotspot.PerfData;
import dev.tidemark.internal.tracker.Caller;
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

/** Takes one look at a running process: its ledger, its JVM and its container. */
public final class MemoryLook {
    private static final long NOTABLE_FALL = 16 * Sizes.MIB;
    private static final int MOST_LOOKS = 3;

    private final Target target;
    private final Options options;
    private final @Nullable HotSpot jvm;

    private final @Nullable Tracking tracking;

    private MemoryLook(Target target, Options options, @Nullable StateFile state) {
        this.target = target;
        this.options = options;
        this.jvm = target.hotSpot(options.attach()).orElse(null);
        this.tracking = state != null ? state.read() : target.tracking().orElse(null);
    }

    public static Memory at(Connection connection) {
        return at(connection.process(), connection.permits().look());
    }

    /** The look changes nothing in the process, except that the first attach starts the JVM's listener thread. */
    public static Memory at(Proc process, Options options) {
        return at(process, options, null);
    }

    /** Looks with a tracker's state that is open already, or finds the state itself if {@code state} is null. */
    public static Memory at(Proc process, Options options, @Nullable StateFile state) {
        for (int looks = 1; ; looks++) {
            long before = process.status().number("VmRSS", 0);
            Memory memory = once(process, options, state);
            // What malloc gave back after the sizes were read is in no block, and so would count as freed but kept.
            long fall = before - process.status().number("VmRSS", 0);
            if (looks == MOST_LOOKS || Math.min(fall, memory.ledger().resident(Kind.MALLOC_RETAINED)) < NOTABLE_FALL) {
                return memory;
            }
        }
    }

    private static Memory once(Proc process, Options options, @Nullable StateFile state) {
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

        Fields status = process.status();
        Optional<Path> cgroupFolder = Cgroups.locate(process, options.cgroup());
        Optional<Cgroup> cgroup = cgroupFolder.flatMap(Cgroups::read);
        long observer =
                cgroupFolder.equals(Cgroups.locate(Proc.self())) && Proc.self().pid() != process.pid()
                        ? Proc.self().status().number("RssAnon", 0)
                        : 0;

        LedgerBuilder builder = new LedgerBuilder(target, target.allocator(), jvm).budget(options.budget());
        if (tracking != null) {
            builder.tracked(
                    tracking,
                    tracking.owners().stream().collect(Collectors.toMap(Owner::name, Owner::live, Long::sum)));
        }
        BuiltLedger built = builder.build();
        Ledger ledger = built.ledger();
        if (jvm != null && jvm.countsLoaders(ledger.resident(Kind.METASPACE), tracking != null)) {
            // The list of loaders starts with the newest, which may be in a mapping that has come since.
            target.remap();
        }
        Vm vm = jvm == null ? null : jvm.describe(ledger.resident(Kind.METASPACE), tracking != null);

        Footprint footprint = footprint(status, built.repeated());
        Nmt nmt = jvm == null ? null : jvm.nmt().orElse(null);
        Long maxMappings = Fields.count(Proc.text(Path.of("/proc/sys/vm/max_map_count")));
        Map<Long, List<ProcessGroup>> children = OtherProcesses.families(process);
        return new Memory(
                identity(),
                time,
                footprint,
                ledger,
                built.malloc(),
                new MappedFiles(target.space().mappings().size(), maxMappings, built.deletedFiles()),
                vm,
                nmt,
                cgroup.map(group -> container(group, cgroupFolder.get(), footprint, ledger, observer))
                        .orElse(null),
                OtherProcesses.byName(children),
                null,
                tracking == null
                        ? null
                        : tracking.withCallers(Caller.placed(tracking.callers(), target.space(), children)),
                LookNotes.access(target, options, jvm, built, tracking));
    }

    private Identity identity() {
        Proc process = target.process();

        String name = JavaCommand.name(
                process.commandLine(), process.command(), () -> jvm == null ? PerfData.NONE : jvm.counters());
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
    private Container container(Cgroup cgroup, Path folder, Footprint footprint, Ledger ledger, long observer) {
        boolean zgc = target.space().first(Mapping::zgcHeap).isPresent();
        long heapFile = zgc ? ledger.row(Kind.JAVA_HEAP).map(Row::committed).orElse(0L) : 0;
        return new Container(
                cgroup,
                cgroup.shares(footprint.anonymous(), Math.max(footprint.sharedMemory(), heapFile), observer),
                cgroup.ceiling() == null ? List.of() : OtherProcesses.beside(target.process(), folder));
    }
}
