package dev.tidemark.internal.sources.core;

import dev.tidemark.internal.allocator.BlockIndex;
import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.allocator.NativeAllocator;
import dev.tidemark.internal.allocator.detect.Allocators;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Identity;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.coredump.CoreFile;
import dev.tidemark.internal.coredump.CoreImage;
import dev.tidemark.internal.coredump.CoreLibraries;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.holders.walk.StoppedThread;
import dev.tidemark.internal.holders.walk.Walk;
import dev.tidemark.internal.holders.walk.WalkInput;
import dev.tidemark.internal.holders.walk.Walks;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.MappedFiles;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.ledger.build.BuiltLedger;
import dev.tidemark.internal.ledger.build.LedgerBuilder;
import dev.tidemark.internal.linux.Footprint;
import dev.tidemark.internal.process.TrackerLibraries;
import dev.tidemark.internal.runtime.ManagedRuntime;
import dev.tidemark.internal.runtime.hotspot.HotSpot;
import dev.tidemark.internal.runtime.hotspot.JavaCommand;
import dev.tidemark.internal.runtime.hotspot.PerfData;
import dev.tidemark.internal.runtime.hotspot.SavedHotSpot;
import dev.tidemark.internal.runtime.hotspot.heap.DirectBlocks;
import dev.tidemark.internal.runtime.hotspot.heap.HeapSpaces;
import dev.tidemark.internal.runtime.hotspot.heap.JavaHeap;
import dev.tidemark.internal.runtime.hotspot.heap.ThreadRoots;
import dev.tidemark.internal.sources.live.Access;
import dev.tidemark.internal.sources.live.HoldersLook;
import dev.tidemark.internal.sources.live.Memory;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.StateFile;
import dev.tidemark.internal.tracker.Symbols;
import dev.tidemark.internal.tracker.Tracking;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gives a core the look and the walk that a running process gets. */
public final class CoreLook {
    private static final Duration BUDGET = Duration.ofMinutes(30);
    private static final String OWN_THREADS = "the JVM's own threads, and native ones";

    private final Path file;
    private final CoreFile core;
    private final CoreImage image;
    private final List<String> notes = new ArrayList<>();

    private CoreLook(Path file, CoreFile core, CoreImage image) {
        this.file = file;
        this.core = core;
        this.image = image;
    }

    /**
     * Looks at the process as it was when it was dumped.
     *
     * @param asWritten whether the file is the one that was given, so that its holes mean something
     * @param libraries the places in which to look for those that the core leaves out
     */
    public static DumpedProcess at(Path file, boolean asWritten, List<Path> libraries) throws IOException {
        Path lister = asWritten ? TrackerLibraries.installed().extentLister().orElse(null) : null;
        List<Path> places = Stream.concat(libraries.stream(), Stream.of(file.resolveSibling(Owner.JVM)))
                .toList();
        try (CoreFile core = CoreFile.open(file);
                CoreImage image = new CoreImage(core, file, lister, places)) {
            return new CoreLook(file, core, image).look(libraries);
        } catch (UncheckedIOException failure) {
            throw failure.getCause();
        }
    }

    private DumpedProcess look(List<Path> libraries) throws IOException {
        HotSpot jvm = HotSpot.inCore(image.reader()).map(this::prepare).orElse(null);
        Mapping library = image.space()
                .first(mapping -> mapping.fileName().equals(Owner.JVM))
                .orElse(null);
        Tracking tracking = image.space().mappings().stream()
                .filter(mapping -> mapping.path().contains("tidemark-state"))
                .flatMap(mapping -> StateFile.parse(image.reader(), mapping).stream())
                .findFirst()
                .map(new Symbols(null)::name)
                .orElse(null);
        boolean mayBeJvm = library != null || !core.namesFiles();
        ManagedRuntime runtime = jvm != null
                ? jvm
                : mayBeJvm ? new SavedHotSpot(image.space(), List.of(), true, null, 0, false, null, 0) : null;
        BuiltLedger built = builder(runtime, tracking).build();
        Problem noHolders = jvm == null ? whyNoJvm(library) : null;
        Holders holders = null;
        try {
            holders = jvm == null ? null : walk(jvm, tracking);
        } catch (Problem problem) {
            noHolders = problem;
        }
        Optional.ofNullable(noHolders)
                .ifPresent(problem -> notes.add("Who holds the memory is not known: " + problem.getMessage() + "."));
        if (library != null && jvm != null) {
            libraries.stream()
                    .filter(given -> given.endsWith(Owner.JVM)
                            && !CoreLibraries.buildId(given)
                                    .equals(image.libraries().buildId(library)))
                    .forEach(given -> notes.add(given + " is of another build, and was not used."));
        }
        int signal = core.byKernel() && !core.threads().isEmpty()
                ? Math.max(0, Math.min(64, core.threads().get(0).signal()))
                : 0;
        return new DumpedProcess(
                memory(jvm, built, tracking, holders),
                signal,
                origin(library),
                library == null ? null : image.libraries().buildId(library).orElse(null),
                noHolders,
                core.size() < core.fullSize());
    }

    /** The JVM knows its threads' names, and which pages of zeros it has written. */
    private HotSpot prepare(HotSpot jvm) {
        JavaHeap heap = new JavaHeap(jvm.structs().orElseThrow(), jvm.flags(), !image.isExact());
        Map<Long, String> names = new HashMap<>();
        core.threads().forEach(thread -> names.put(thread.tid(), OWN_THREADS));
        List<ThreadRoots.LiveThread> threads = new ThreadRoots(heap, jvm.flags()).list();
        // gcore on the host knows the threads of a container by other ids.
        if (threads.stream().noneMatch(thread -> names.containsKey(thread.tid()))) {
            names.clear();
        }
        threads.forEach(thread -> names.put(thread.tid(), thread.name().isEmpty() ? OWN_THREADS : thread.name()));
        image.nameThreads(names);
        if (jvm.flags().on("UseZGC")) {
            image.setZgcUsed(Objects.requireNonNullElse(jvm.counters().usedHeap(), 0L));
            notes.add(
                    "A core does not say which pages of ZGC's heap were resident. Its row has those that hold data or are in use, and counts each once.");
        }
        if (!image.isExact()) {
            image.addWritten(range -> {
                new HeapSpaces(heap, jvm.flags()).eachUsed(range);
                DirectBlocks.each(heap, range);
                if (jvm.flags().on("AlwaysPreTouch")) {
                    image.space().mappings().stream()
                            .filter(mapping ->
                                    mapping.data() && !jvm.flags().on("UseZGC") && heap.contains(mapping.start()))
                            .forEach(mapping -> range.accept(mapping.start(), mapping.end()));
                }
            });
        }
        return HotSpot.inCore(image.reader()).orElse(jvm);
    }

    private LedgerBuilder builder(@Nullable ManagedRuntime runtime, @Nullable Tracking tracking) {
        NativeAllocator allocator = core.namesFiles()
                ? Allocators.identify(image.space(), "", image.reader())
                : Allocators.named(Malloc.GLIBC);
        LedgerBuilder builder = new LedgerBuilder(image, allocator, runtime).budget(BUDGET);
        return tracking == null ? builder : builder.tracked(tracking, Owner.byName(tracking.owners(), Owner::live));
    }

    private Holders walk(HotSpot jvm, @Nullable Tracking tracking) {
        long started = System.nanoTime();
        BlockIndex blocks = new BlockIndex();
        LedgerBuilder ledger = builder(jvm, tracking).listing(blocks);
        boolean listed = ledger.build().walk() != null && blocks.isListed();
        Map<Long, StoppedThread> stopped = new HashMap<>(Map.of(0L, new StoppedThread(0, List.of())));
        core.threads()
                .forEach(thread ->
                        stopped.put(thread.tid(), new StoppedThread(thread.stackPointer(), thread.registers())));
        Walks walks = new Walks(true);
        walks.add(Walk.of(
                new WalkInput(
                        jvm.structs().orElseThrow(),
                        jvm.flags(),
                        image,
                        ledger.claims(),
                        listed ? blocks : null,
                        stopped,
                        List::of,
                        HoldersLook::origin,
                        Deadline.after(BUDGET),
                        HoldersLook.room(),
                        share -> true,
                        () -> {}),
                null));
        Holders found = walks.answer()
                .orElseThrow(() -> new Problem(
                        "the core was taken in the middle of a collection, when objects are half moved",
                        "take another, or use 'tidemark holders PID --pause'"));
        return (found.doubt() == Holders.Doubt.SWAPPED ? found.with(Holders.Doubt.CUT_SHORT, found.covered()) : found)
                .timed(Duration.ofNanos(System.nanoTime() - started), null);
    }

    private Problem whyNoJvm(@Nullable Mapping library) {
        if (core.size() < core.fullSize()) {
            return new Problem(
                    file + " ends before the JVM's own structures",
                    "take it again with 'ulimit -c unlimited', onto a disk that has room");
        } else if (library == null) {
            return new Problem(
                    file + " is not the core of a HotSpot JVM",
                    "take one with 'gcore PID', where PID is from 'tidemark ps'");
        } else if (image.libraries().standIn(library).isPresent()) {
            return new Problem(
                    "HotSpot's structures were not found in " + file,
                    "take the core once the JVM has started, with the default coredump_filter");
        }
        String other = image.libraries()
                .otherBuild(library)
                .map(path -> ", and " + path + " is of another build"
                        + CoreLibraries.buildId(path).map(id -> " (" + id + ")").orElse(""))
                .orElse("");
        return new Problem(
                "it takes the " + Owner.JVM + " that the process had at " + library.path()
                        + image.libraries()
                                .buildId(library)
                                .map(id -> ", with build id " + id)
                                .orElse("") + other,
                "copy that file or its JDK here, and name it with --libs");
    }

    private Memory memory(
            @Nullable HotSpot jvm, BuiltLedger built, @Nullable Tracking tracking, @Nullable Holders holders)
            throws IOException {
        Ledger ledger = built.ledger();
        long rss = ledger.rows().stream().mapToLong(Row::resident).sum();
        long anonymous = image.space().mappings().stream()
                .filter(mapping -> !mapping.file())
                .mapToLong(Mapping::rss)
                .sum();
        String name = JavaCommand.name(
                List.of(), String.valueOf(file.getFileName()), () -> jvm == null ? PerfData.NONE : jvm.counters());
        if (!image.isExact()) {
            notes.add(
                    "This core does not tell a page of zeros from one that was never touched, so such pages count only in the Java heap and in direct buffers. A core of the kernel's does tell, unless it was copied, packed or piped.");
        }
        if (core.size() < core.fullSize()) {
            notes.add("The core is cut short, at " + Sizes.mib(core.size()) + " of " + Sizes.of(core.fullSize())
                    + ". What came after that is missing from every figure.");
        }
        return new Memory(
                new Identity((int) core.pid(), name, 0),
                Files.getLastModifiedTime(file).toInstant(),
                new Footprint(rss, rss, rss, 0, anonymous, 0, 0, 0),
                ledger,
                built.malloc(),
                new MappedFiles(image.space().mappings().size(), null, built.deletedFiles()),
                jvm == null ? null : jvm.describe(ledger.resident(Kind.METASPACE), false),
                null,
                null,
                null,
                holders,
                tracking,
                new Access(true, false, null, notes));
    }

    private List<String> origin(@Nullable Mapping library) {
        String source = library == null
                ? ""
                : image.libraries()
                        .standIn(library)
                        .map(path -> ", as has " + path + ", with which it was read")
                        .orElse("");
        return Stream.concat(
                        Stream.of(
                                "This is what "
                                        + (core.threads().isEmpty()
                                                ? "was"
                                                : core.byKernel() ? "the kernel" : "a debugger")
                                        + " dumped. Libraries count in full, and the unchanged pages of other files not at all."),
                        Stream.ofNullable(library)
                                .filter(found -> core.size() >= core.fullSize()
                                        || image.libraries().buildId(found).isPresent())
                                .map(found -> image.libraries()
                                        .buildId(found)
                                        .map(id -> "Its " + Owner.JVM + " has build id " + id + source + ".")
                                        .orElse("Its " + Owner.JVM + " has no build id"
                                                + image.libraries()
                                                        .standIn(found)
                                                        .map(path -> ". It was read with " + path
                                                                + ", whose first page is the same")
                                                        .orElse("")
                                                + ".")))
                .toList();
    }
}
