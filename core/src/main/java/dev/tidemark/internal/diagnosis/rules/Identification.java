package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.diagnosis.catalogue.Catalogue;
import dev.tidemark.internal.diagnosis.catalogue.Entry;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.diagnosis.catalogue.RuntimeEntries;
import dev.tidemark.internal.diagnosis.catalogue.Setting;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.ProcessFacts;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.tracker.Owner;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The first stage of a diagnosis: gives each account its entry in the catalogue and its row of thresholds. */
public final class Identification {
    /** These categories grow up to a size that is set, or shrink only when memory is short. */
    private static final Pattern BOUNDED = Pattern.compile(
            "GC.*|.*\\(GC\\).*|Code|JIT.*|Shared class space|Image Heap|Tracing|Arena Chunk|Native Memory Tracking|.*Unused <32bit.*");

    /** These grow steadily while any large program starts. */
    private static final Pattern WARMING = Pattern.compile("Class|Metaspace|Symbol|Compiler|Thread|.*Classes.*");

    /** These are rows of the ledger under another name. */
    private static final Pattern HAS_A_ROW = Pattern.compile("Class|Metaspace|Thread|Code|Shared class space");

    /** Where direct buffers and Unsafe count: Internal on JDK 8, and Other since. */
    private static final String UNSAFE_CATEGORY = "Other";

    private static final String UNSAFE_CATEGORY_OF_JDK_8 = "Internal";

    private final Evidence evidence;
    private final Setting setting;

    private Identification(Evidence evidence, Setting setting) {
        this.evidence = evidence;
        this.setting = setting;
    }

    public static Setting setting(Evidence evidence) {
        ProcessFacts program = evidence.program();
        Map<String, Long> threads = new LinkedHashMap<>();
        for (Row.Child pool : evidence.ledger() == null
                ? List.<Row.Child>of()
                : evidence.ledger().children(Kind.THREAD_STACKS)) {
            threads.put(pool.name(), (long) Objects.requireNonNullElse(pool.count(), 0));
        }
        return new Setting(
                program.pidInCommand(),
                program.jdk(),
                program.vm() == null ? Set.of() : program.vm().traits(),
                evidence.libraries(),
                threads,
                evidence.meter(Meter.DIRECT).isEmpty() ? null : evidence.now(evidence.meter(Meter.DIRECT)),
                program.malloc().isReplacement());
    }

    public static Identified of(Evidence evidence, Setting setting) {
        Identification identification = new Identification(evidence, setting);
        List<Identified> rows =
                evidence.rss().children().stream().map(identification::row).toList();
        return Identified.of(
                evidence.rss(),
                Thresholds.SPIKES_ONLY,
                null,
                rows.stream().map(row -> byStacks(row, rows)).toList());
    }

    /** A state has no names of threads. If an API that starts one for each object holds many objects, they are taken for its. */
    private static Identified byStacks(Identified row, List<Identified> rows) {
        return row.type() != Account.Type.THREADS || !row.children().isEmpty()
                ? row
                : rows.stream()
                        .flatMap(Identified::all)
                        .filter(api -> api.level() == Identified.Level.API
                                && api.entry() != null
                                && api.entry().startsThreads()
                                && api.account().count().last()
                                        >= Math.max(
                                                Thresholds.THREADS.countGrowth(true),
                                                row.account().count().last() / 4))
                        .findFirst()
                        .map(api -> Identified.of(row.account(), Thresholds.THREADS, api.entry(), List.of()))
                        .orElse(row);
    }

    private Identified row(Account row) {
        return switch (row.type()) {
            case METASPACE -> Identified.of(row, Thresholds.METASPACE, classes(), List.of());
            case THREADS ->
                Identified.of(
                        row, Thresholds.ALL_THREADS, RuntimeEntries.THREADS, children(row, Identification::threads));
            case MAPPED_FILES -> mappedFiles(row);
            case DESCRIPTORS ->
                Identified.of(row, Thresholds.DESCRIPTORS, RuntimeEntries.DESCRIPTORS, children(row, this::row));
            case PROCESSES -> Identified.of(row, Thresholds.CHILDREN, Catalogue.ofChildren(), children(row, this::row));
            case LINKED_ALLOCATOR ->
                Identified.of(
                        row,
                        Thresholds.UNATTRIBUTED,
                        Catalogue.ofStack(Row.Child.libraryOf(row.name()), true, List.of(), null),
                        List.of());
            case RETAINED -> Identified.of(row, Thresholds.RETAINED, null, List.of());
            case NATIVE -> Identified.of(row, Thresholds.SPIKES_ONLY, null, nativeParts(row));
            case BEYOND_JVM -> Identified.of(row, Thresholds.BEYOND_JVM, null, nativeParts(row));
            case UNATTRIBUTED -> Identified.of(row, Thresholds.UNATTRIBUTED, null, List.of());
            case NAMED_CATEGORY -> Identified.of(row, Thresholds.CATEGORY, null, List.of());
            case FILES_IN_MEMORY ->
                Identified.of(row, Thresholds.FILES_IN_MEMORY, RuntimeEntries.FILES_IN_MEMORY, List.of());
            case LIBRARY_COPIES ->
                Identified.of(row, Thresholds.LIBRARY_COPIES, RuntimeEntries.LIBRARY_COPIES, List.of());
            default -> Identified.of(row, Thresholds.SPIKES_ONLY, null, children(row, this::row));
        };
    }

    private static List<Identified> children(Account row, Function<Account, Identified> identify) {
        return row.children().stream().map(identify).toList();
    }

    private Entry classes() {
        return SizeRule.tooManyLoaders(evidence)
                .map(loaders -> Catalogue.ofLoaders(loaders.type()))
                .orElse(RuntimeEntries.CLASSES);
    }

    private static Identified threads(Account pool) {
        boolean named = !pool.name().equals(Row.Child.OTHERS);
        return Identified.of(
                pool,
                named ? Thresholds.THREADS : Thresholds.ALL_THREADS,
                Catalogue.ofThreads(pool.name()).orElse(RuntimeEntries.THREADS),
                List.of());
    }

    /** The count has all mappings in it, also malloc's. So the row has an entry only if the files of one have most of its growth. */
    private Identified mappedFiles(Account row) {
        List<Identified> patterns = FileGrouping.of(children(row, Identification::files));
        Map<Entry, Long> added = new HashMap<>();
        patterns.forEach(files -> added.merge(
                Objects.requireNonNull(files.entry()),
                evidence.watched(files.account().count()).growth(),
                Long::sum));
        long all = evidence.watched(row.count()).growth();
        Entry entry = added.entrySet().stream()
                .filter(each -> each.getValue() > all / 2)
                .map(Map.Entry::getKey)
                .findFirst()
                .orElse(null);
        return Identified.of(row, Thresholds.MAPPED_FILES, entry, patterns);
    }

    private static Identified files(Account files) {
        Entry entry = Catalogue.ofFiles(files.name(), files.marks().deleted());
        Thresholds thresholds = entry.equals(RuntimeEntries.SHARED_MEMORY)
                ? Thresholds.SHARED_MEMORY
                : files.marks().deleted() ? Thresholds.DELETED_FILES : Thresholds.MAPPED_FILES;
        return Identified.of(files, thresholds, entry, List.of());
    }

    /**
     * Stacks, NMT's categories and block sizes are three views of the same memory. Each goes below the wider one that has
     * it, so that no byte is found twice.
     */
    private List<Identified> nativeParts(Account all) {
        List<Identified> ofNmt = all.children().stream()
                .filter(part -> part.type() == Account.Type.JVM_CATEGORY
                        && !part.name().endsWith("Java Heap")
                        && (evidence.resident(Kind.METASPACE) == 0
                                || !HAS_A_ROW.matcher(part.name()).matches()))
                .map(Identification::category)
                .toList();
        List<Identified> categories = new JvmParts(evidence).with(ofNmt, all);
        // The tracker has not seen what only Netty's own count shows.
        Map<Boolean, List<Identified>> byUnseen = categories.stream()
                .collect(Collectors.partitioningBy(part -> part.thresholds() == Thresholds.POOL_COUNTER));
        List<Identified> parts = new ArrayList<>();
        boolean placed = false;
        for (Account part : all.children()) {
            if (part.type() == Account.Type.LIBRARY) {
                Identified library = new StackGrouping(evidence, part).library();
                placed |= part.name().equals(Owner.JVM);
                parts.add(
                        part.name().equals(Owner.JVM)
                                ? withCategories(library, byUnseen.getOrDefault(false, List.of()))
                                : library);
            } else if (part.type() != Account.Type.JVM_CATEGORY
                    && part.type() != Account.Type.JVM_PART
                    && part.type() != Account.Type.MALLOC) {
                parts.add(row(part));
            }
        }
        for (Account part : all.children()) {
            if (part.type() == Account.Type.MALLOC) {
                parts.add(malloc(part, placed ? byUnseen.getOrDefault(true, List.of()) : categories, categories));
            }
        }
        return parts;
    }

    private static Identified category(Account category) {
        Thresholds thresholds = BOUNDED.matcher(category.name()).matches()
                ? Thresholds.SPIKES_ONLY
                : category.name().equals("Object Monitors")
                        ? Thresholds.JVM_PART
                        : WARMING.matcher(category.name()).matches()
                                ? Thresholds.WARMING_CATEGORY
                                : Thresholds.CATEGORY;
        return Identified.of(
                category, thresholds, Catalogue.ofCategory(category.name()).orElse(null), List.of());
    }

    private boolean hasUnsafe(Identified category) {
        return category.name().equals(evidence.program().jdk() == 8 ? UNSAFE_CATEGORY_OF_JDK_8 : UNSAFE_CATEGORY);
    }

    /** One category has the APIs that go through Unsafe, and the others divide the JVM's own malloc. */
    private Identified withCategories(Identified jvm, List<Identified> categories) {
        Identified unsafe =
                categories.stream().filter(this::hasUnsafe).findFirst().orElse(null);
        List<Identified> others =
                categories.stream().filter(category -> !hasUnsafe(category)).toList();
        List<Identified> apis = jvm.children().stream()
                .filter(api -> api.nature() != Nature.JVM)
                .toList();
        List<Identified> parts = new ArrayList<>(unsafe == null ? apis : List.of(unsafe.withChildren(apis)));
        parts.addAll(jvm.children().stream()
                .filter(api -> RuntimeEntries.JVM.equals(api.entry()))
                .findFirst()
                .map(own -> List.of(own.withChildren(others)))
                .orElse(others));
        jvm.children().stream()
                .filter(api -> RuntimeEntries.COMPILER.equals(api.entry()))
                .forEach(parts::add);
        return jvm.withChildren(parts);
    }

    /** Blocks that no entry claims for a library go below the largest category that has room for them. */
    private Identified malloc(Account malloc, List<Identified> categories, List<Identified> ofJvm) {
        List<Identified> groups = new JvmParts(evidence)
                .withoutTheirBlocks(
                        trackerSawMost(malloc) ? List.of() : new BlockGrouping(evidence, setting, malloc).groups(),
                        ofJvm);
        List<Identified> parts = new ArrayList<>();
        for (Identified category : categories.stream()
                .sorted(Comparator.comparingLong(each -> -held(each)))
                .toList()) {
            List<Identified> within = new ArrayList<>(category.children());
            long room = category.thresholds() == Thresholds.SPIKES_ONLY || category.nature() == Nature.JVM
                    ? 0
                    : held(category) + held(category) / 4;
            for (Iterator<Identified> each = groups.iterator(); each.hasNext(); ) {
                Identified group = each.next();
                if (held(group) <= room
                        && (!group.isKnown()
                                || Objects.requireNonNull(group.entry()).allocatedByJvm())) {
                    room -= held(group);
                    within.add(group);
                    each.remove();
                }
            }
            parts.add(category.withChildren(within));
        }
        parts.addAll(groups);
        return Identified.of(malloc, Thresholds.MALLOC, null, parts);
    }

    private long held(Identified part) {
        return evidence.now(part.account().bytes());
    }

    /** Stacks know better than block sizes, if the tracker saw most of the blocks being allocated. */
    private boolean trackerSawMost(Account untracked) {
        long all = evidence.resident(Kind.MALLOC_IN_USE) + evidence.resident(Kind.MALLOC);
        return evidence.program().tracked() && 2 * evidence.now(untracked.bytes()) <= all;
    }
}
