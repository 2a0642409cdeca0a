package dev.tidemark.internal.runtime.hotspot;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.allocator.AllocatorWalk;
import dev.tidemark.internal.allocator.BlockListener;
import dev.tidemark.internal.allocator.MallocTotals;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.ledger.Adjustments;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.LedgerDraft;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.runtime.JvmMalloc;
import dev.tidemark.internal.runtime.ManagedRuntime;
import dev.tidemark.internal.runtime.Nmt;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.runtime.hotspot.malloc.MallocShares;
import dev.tidemark.internal.runtime.hotspot.structs.Flags;
import dev.tidemark.internal.runtime.hotspot.structs.JavaThreads;
import dev.tidemark.internal.runtime.hotspot.structs.VmStructs;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A HotSpot JVM, running or in a core. Each fact comes from the gentlest source that has it: its memory and its counters, which it
 * does not notice, then its diagnostic commands, and last the shapes of its mappings.
 */
public final class HotSpot implements ManagedRuntime {
    /** The children of {@code metaspace} that hold what it allocates itself. */
    private static final List<String> METASPACE = List.of(Parts.METADATA, Parts.CLASS_SPACE);

    /** {@code VM.info} holds a copy of the whole memory map, which the JVM would have to find room for. */
    private static final int MAX_MAPPINGS_FOR_INFO = 10_000;
    /** Below this, class loaders explain too little to be worth counting. */
    private static final long METASPACE_WORTH_A_COUNT = 32 * MIB;

    private static final Pattern VERSION = Pattern.compile("(?:1\\.)?(\\d{1,3}).*");

    private final @Nullable Proc process;
    private final AddressSpace space;
    private final PerfData counters;
    private final @Nullable VmStructs structs;
    private final @Nullable String refusal;
    private final Commands commands;
    private final Supplier<List<String>> options;
    private final @Nullable String version;
    private final Flags flags;
    private final @Nullable MallocShares shares;
    private boolean metaspaceKnown;
    private JvmMalloc malloc = JvmMalloc.UNKNOWN;
    private @Nullable Nmt nmt;

    private HotSpot(
            Proc process,
            AddressSpace space,
            @Nullable MemoryReader reader,
            Collection<String> threadNames,
            boolean attach) {
        this.process = process;
        this.space = space;
        counters = PerfData.read(process, space);
        structs = reader == null ? null : VmStructs.read(reader).orElse(null);
        version = version(counters, structs);
        options = () -> options(process, counters);
        Flags given = Flags.parse(options.get());
        Flags known = structs == null ? given : given.with(structs.flags());
        refusal = !attach ? Control.RULED_OUT : process.isSelf() ? null : refusal(known, counters);
        commands = new Commands(new Attach(process, () -> threadNames, major(), version), refusal);
        // Counters can be switched off, and options can hide in a file.
        boolean blind = structs == null && counters.numbers().isEmpty();
        flags = blind
                ? known.with(Flags.parse(words(String.join(" ", commands.run("VM.flags", line -> true)))))
                : known;
        shares = structs == null ? null : new MallocShares(structs, flags);
    }

    private HotSpot(VmStructs structs) {
        this.process = null;
        this.space = structs.reader().space();
        this.structs = structs;
        counters = PerfData.read(structs);
        version = version(counters, structs);
        options = structs::arguments;
        flags = Flags.parse(options.get()).with(structs.flags());
        refusal = "it is a core";
        commands = new Commands(null, refusal);
        shares = new MallocShares(structs, flags);
    }

    /** A JVM that is not running, but whose memory can be read. It answers no commands. */
    public static Optional<HotSpot> inCore(MemoryReader reader) {
        return VmStructs.read(reader).map(HotSpot::new);
    }

    private Proc running() {
        return Objects.requireNonNull(process);
    }

    /**
     * The result is empty if the process is not a HotSpot JVM. OpenJ9 has a {@code libjvm.so} too, and dumps core files
     * on SIGQUIT.
     */
    public static Optional<HotSpot> open(
            Proc process,
            AddressSpace space,
            @Nullable MemoryReader reader,
            Collection<String> threadNames,
            boolean attach) {
        boolean hotSpot =
                space.first(mapping -> mapping.path().endsWith("/libjvm.so")).isPresent()
                        && space.first(mapping -> mapping.fileName().startsWith("libj9"))
                                .isEmpty();
        return hotSpot ? Optional.of(new HotSpot(process, space, reader, threadNames, attach)) : Optional.empty();
    }

    private static @Nullable String refusal(Flags flags, PerfData counters) {
        if (flags.on("DisableAttachMechanism")
                || counters.string("sun.rt.jvmCapabilities").startsWith("0")) {
            return "it runs with -XX:+DisableAttachMechanism";
        }
        return counters.starting() ? "the JVM is still starting (try again shortly)" : null;
    }

    private static List<String> options(Proc process, PerfData counters) {
        Map<String, String> environment = process.environment();
        List<String> options = new ArrayList<>(words(environment.getOrDefault("JAVA_TOOL_OPTIONS", "")));
        options.addAll(words(environment.getOrDefault("JDK_JAVA_OPTIONS", "")));
        options.addAll(words(counters.string("java.rt.vmArgs")));
        options.addAll(JavaCommand.parse(process.commandLine()).options());
        options.addAll(words(environment.getOrDefault("_JAVA_OPTIONS", "")));
        return options;
    }

    private static List<String> words(String text) {
        return List.of(text.replace('\n', ' ').split(" "));
    }

    private static @Nullable String version(PerfData counters, @Nullable VmStructs structs) {
        String version = counters.string("java.property.java.version");
        if (version.isEmpty() && structs != null) {
            version = Names.javaVersion(structs.release());
        }
        return version.isEmpty() ? null : version.replace("-internal", "");
    }

    /** Opens the same JVM for asking again and again. */
    public Control control() {
        return new Control(
                new Control.FixedFacts(running(), version, major(), collector(), flags, structs), space, refusal);
    }

    public VmActions actions() {
        return new VmActions(commands, flags, collector(), counters, () -> PerfData.read(running(), space));
    }

    private int major() {
        Matcher number = VERSION.matcher(version == null ? "" : version);
        return number.matches() ? Integer.parseInt(number.group(1)) : 0;
    }

    public PerfData counters() {
        return counters;
    }

    public Flags flags() {
        return flags;
    }

    public Optional<VmStructs> structs() {
        return Optional.ofNullable(structs);
    }

    /** Whether its structures were found in its memory. */
    public boolean structuresRead() {
        return structs != null;
    }

    /** Why attaching is not open, if it is not. */
    public Optional<String> attachClosed() {
        return commands.closed();
    }

    @Override
    public Map<Long, String> fullThreadNames(Map<Long, String> kernelNames) {
        return structs == null ? Map.of() : new JavaThreads(structs, flags).cutNames(kernelNames);
    }

    public boolean tracksNativeMemory() {
        return flags.tracksNativeMemory();
    }

    @Override
    public Optional<MallocTotals> claimKnown(Claims claims) {
        List<String> info = new ArrayList<>();
        if (structs != null) {
            claims.addAll(VmRegions.find(structs, flags));
            claims.addAll(MetaspaceNodes.find(structs));
        } else {
            if (space.mappings().size() <= MAX_MAPPINGS_FOR_INFO) {
                info.addAll(commands.run("VM.info", VmText::worthKeeping));
            }
            if (info.isEmpty()) {
                info.addAll(commands.run("GC.heap_info", VmText::worthKeeping));
                info.addAll(commands.run("Compiler.codecache", VmText::worthKeeping));
            }
            claims.addAll(VmText.regions(info));
        }
        if (!claims.has(Kind.METASPACE)) {
            claims.addAll(VmText.metaspace(commands.run("VM.metaspace vslist", line -> line.length() < 200)));
        }
        return VmText.cHeap(info);
    }

    @Override
    public BlockListener blockListener() {
        return shares == null ? BlockListener.NONE : shares.listener();
    }

    @Override
    public List<JvmMalloc.Share> mallocShares(@Nullable AllocatorWalk walk) {
        // On JDK 8 NMT counts Unsafe together with much of the JVM's own.
        long unsafe = nmt().stream()
                .flatMap(summary -> summary.categories().stream())
                .filter(category -> category.type().equals("Other"))
                .mapToLong(Nmt.NmtCategory::committed)
                .sum();
        malloc = shares == null ? malloc : shares.read(walk, unsafe);
        return malloc.shares();
    }

    @Override
    public void claimGuessed(Claims claims) {
        VmShapes shapes = new VmShapes(space, claims);
        metaspaceKnown = claims.has(Kind.METASPACE);
        if (!claims.has(Kind.CODE_CACHE)) {
            shapes.codeCache();
        }
        if (!metaspaceKnown) {
            shapes.classSpaceAfterArchive();
        }
        if (!claims.has(Kind.JAVA_HEAP)
                && !flags.on("UseZGC")
                && space.first(Mapping::zgcHeap).isEmpty()) {
            shapes.heap(maxHeap(), counters.committedHeap());
        }
        shapes.files();
        if (space.first(Mapping::zgcHeap).isPresent()) {
            shapes.zgcMarkStacks();
        }
        if (!metaspaceKnown) {
            shapes.classSpaceAlone();
        }
        if (!metaspaceKnown && (major() == 0 || major() >= 16)) {
            shapes.metaspaceNodes(counters.mostMetaspace());
        }
    }

    @Override
    public long notFound(Claims claims) {
        return metaspaceKnown ? 0 : new VmShapes(space, claims).metaspaceNotFound(counters.mostMetaspace());
    }

    @Override
    public long adjust(LedgerDraft draft) {
        if (!metaspaceKnown) {
            // The counter is as of the last collection.
            Adjustments.completeMetaspace(
                    draft, counters.numbers().getOrDefault("sun.gc.metaspace.used", 0L), METASPACE);
        }
        return Adjustments.separateZgcViews(draft, space, Parts.HEAP, maxHeap());
    }

    private @Nullable Long maxHeap() {
        Long counted = structs == null ? counters.maxHeap() : null;
        return counted != null ? counted : flags.size("MaxHeapSize");
    }

    /** With {@code watched}, the loaders are counted in any case, to compare two looks by. */
    public boolean countsLoaders(long metaspaceResident, boolean watched) {
        return metaspaceResident >= METASPACE_WORTH_A_COUNT || (watched && structs != null);
    }

    public Vm describe(long metaspaceResident, boolean watched) {
        List<Vm.Loaders> loaders = List.of();
        if (countsLoaders(metaspaceResident, watched)) {
            loaders = structs != null
                    ? ClassLoaders.read(structs, flags, Deadline.after(Duration.ofSeconds(2)))
                    : ClassLoaders.parse(commands.run("VM.classloader_stats", line -> line.startsWith("0x")));
        }
        return new Vm(
                version,
                collector(),
                maxHeap(),
                counters.usedHeap(),
                counters.survivedHeap(),
                counters.classes("Loaded"),
                counters.classes("Unloaded"),
                loaders,
                process == null ? List.of() : process.openFiles(".jar"),
                traits(),
                options.get().stream().filter(Vm.HEAP_OPTION.asMatchPredicate()).toList(),
                malloc);
    }

    private Set<Vm.Trait> traits() {
        Set<Vm.Trait> traits = EnumSet.noneOf(Vm.Trait.class);
        if (flags.on("DisableExplicitGC")) {
            traits.add(Vm.Trait.EXPLICIT_GC_DISABLED);
        }
        if (!flags.text("jdk.nio.maxCachedBufferSize").isEmpty()) {
            traits.add(Vm.Trait.NIO_CACHE_LIMITED);
        }
        if (tracksNativeMemory()) {
            traits.add(Vm.Trait.NMT);
        }
        if (major() == 8) {
            traits.add(Vm.Trait.CANNOT_TRIM);
        }
        if (!flags.text("TrimNativeHeapInterval").isEmpty()) {
            traits.add(Vm.Trait.TRIMS_PERIODICALLY);
        }
        return traits;
    }

    /** The JVM is asked once. */
    public Optional<Nmt> nmt() {
        if (nmt == null && tracksNativeMemory()) {
            nmt = NmtText.ask(command -> commands.run(command, line -> true)).orElse(null);
        }
        return Optional.ofNullable(nmt);
    }

    private @Nullable String collector() {
        String collector = flags.collector();
        return collector != null ? collector : counters.collector();
    }
}
