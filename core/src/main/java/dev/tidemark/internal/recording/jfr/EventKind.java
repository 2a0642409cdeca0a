package dev.tidemark.internal.recording.jfr;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The events of a recording. Their names and fields are a contract, which {@code docs/recording.md} lists. */
@SuppressWarnings("ImmutableEnumChecker") // Its lists cannot be changed.
enum EventKind {
    RSS(
            "jdk.ResidentSetSize",
            "Resident Set Size",
            "Java Virtual Machine/Memory",
            "size UNSIGNED_BYTES Resident Set Size, peak UNSIGNED_BYTES Resident Set Size Peak Value"),
    CPU(
            "jdk.CPULoad",
            "CPU Load",
            "Operating System/Processor",
            "jvmUser SHARE JVM User, jvmSystem SHARE JVM System, machineTotal SHARE"),
    THREAD_CPU(
            "jdk.ThreadCPULoad",
            "Thread CPU Load",
            "Operating System/Processor",
            "eventThread THREAD, user SHARE User Mode CPU Load, system SHARE System Mode CPU Load"),
    THREAD_ALLOCATION(
            "jdk.ThreadAllocationStatistics",
            "Thread Allocation Statistics",
            "Java Application/Statistics",
            "allocated UNSIGNED_BYTES, thread THREAD"),
    HEAP(
            "jdk.GCHeapMemoryUsage",
            "GC Heap Memory Usage",
            "Java Virtual Machine/Heap",
            "used UNSIGNED_BYTES Heap Used, committed UNSIGNED_BYTES Heap Committed, max UNSIGNED_BYTES Heap Max"),
    NMT(
            "jdk.NativeMemoryUsage",
            "Native Memory Usage Per Type",
            "Java Virtual Machine/Memory",
            "type TEXT Memory Type, reserved UNSIGNED_BYTES Reserved Memory, committed UNSIGNED_BYTES Committed Memory"),
    NMT_TOTAL(
            "jdk.NativeMemoryUsageTotal",
            "Total Native Memory Usage",
            "Java Virtual Machine/Memory",
            "reserved UNSIGNED_BYTES Reserved Memory, committed UNSIGNED_BYTES Committed Memory"),
    PEAK(
            "NativeMemoryUsagePeak",
            "the peak of a category",
            "type TEXT Memory Type, peakReserved BYTES, peakCommitted BYTES, countAtPeak COUNT, estimated FLAG"),
    TOTAL_PEAK(
            "NativeMemoryUsageTotalPeak",
            "the peak of all categories",
            "peakReserved BYTES, peakCommitted BYTES, countAtPeak COUNT, estimated FLAG"),
    RECORDING(
            "Recording",
            "the process, and the version of this format",
            "version COUNT, pid COUNT, name TEXT, jvm TEXT, processors COUNT, startTicks COUNT"),
    COUNTERS(
            "Counters",
            "threads now, and collections so far",
            "threads COUNT, collections COUNT, collectionTime MILLIS"),
    CONTAINER(
            "Container",
            "the memory cgroup",
            "usage BYTES, reclaimable BYTES, limit BYTES, oomKills COUNT, anonymous BYTES, sharedMemory BYTES, process BYTES, swapLeft BYTES"),
    THREAD_INTERVAL(
            "ThreadInterval",
            "what the thread loads of this moment are of",
            "interval MILLIS, processors COUNT, throttled SHARE"),
    ROW(
            "LedgerRow",
            "resident memory of one kind",
            "kind TEXT, resident BYTES, committed BYTES, reserved BYTES, estimated FLAG, hugePages BYTES"),
    CHILD("LedgerChild", "a part of a ledger row", "kind TEXT, name TEXT, resident BYTES, count COUNT, deleted FLAG"),
    TRACKER(
            "Tracker",
            "the state of the tracker",
            "allocator TEXT, fromStart FLAG, elapsed MILLIS, directUsed BYTES, directMax BYTES"),
    OWNER(
            "Owner",
            "what one library holds",
            "name TEXT, live BYTES, liveBlocks COUNT, mapped BYTES, peak BYTES, blocksAtPeak COUNT, peakTime MILLIS, atTotalPeak BYTES, earlierFreed BYTES"),
    SITE(
            "Site",
            "what one stack holds, estimated from samples",
            "stackTrace STACK, owner TEXT, mapped FLAG, live BYTES, blocks COUNT, atPeak BYTES, since MILLIS, until MILLIS"),
    FINDING(
            "Finding",
            "a diagnosis",
            "stackTrace STACK, source TEXT, verdict TEXT, subject TEXT, bytes BYTES, summary TEXT, evidence TEXT, advice TEXT, rule TEXT, account TEXT, growingFor MILLIS"),
    NOTE("Note", "what was out of reach", "text TEXT"),
    END(
            "End",
            "how the recording ended",
            "how TEXT, exitStatus COUNT, signs TEXT, stall MILLIS, error TEXT, unseen BYTES"),
    LOOK(
            "Look",
            "what a look saw beside its ledger",
            "mappings COUNT, classes COUNT, mallocInUse BYTES, hugePages BYTES, allocator TEXT, traits TEXT, libraries TEXT, heapOptions TEXT"),
    BLOCKS("Blocks", "malloc's live blocks of one size", "size BYTES, count COUNT, resident BYTES"),
    HEAP_COUNTS(
            "HeapCounts",
            "the heap outside eden, and the collections of all of it",
            "used BYTES, survived BYTES, oldCollections COUNT, fullCollections COUNT, paused MILLIS"),
    HOLDER(
            "Holder",
            "what one place holds of the Java heap",
            "path TEXT, type TEXT, count COUNT, heap BYTES, through TEXT, traits TEXT"),
    HOLDER_SITE(
            "HolderSite",
            "what one stack has allocated of a holder, estimated from samples",
            "stackTrace STACK, holder TEXT, bytes BYTES, samples COUNT"),
    VIRTUAL_THREADS(
            "VirtualThreads",
            "the virtual threads that wait with one stack",
            "stackTrace STACK, count COUNT, bytes BYTES"),
    WALK(
            "Walk",
            "the walk of the Java heap that the holders of this moment are from",
            "live BYTES, objects COUNT, max BYTES, direct BYTES, doubt TEXT, outOfMemory FLAG"),
    SURVIVORS(
            "Survivors",
            "sampled objects of one stack and age that have outlived a collection",
            "stackTrace STACK, age MILLIS, bytes BYTES, samples COUNT"),
    LAST_CONTAINER(
            "LastContainer",
            "what filled the container when the process died",
            "version COUNT, limit BYTES, usage BYTES, anonymous BYTES, sharedMemory BYTES, cache BYTES, kernelCache BYTES, process BYTES, swap BYTES, swapLeft BYTES, otherName TEXT, otherCount COUNT, otherBytes BYTES");

    static final String OURS = "tidemark.";
    static final int VERSION = 1;

    /** The sources of findings. A source that had none writes one with no verdict. */
    static final String BY_LOOK = "look";

    static final String BY_TRACKER = "tracker";

    final String typeName;
    final String label;
    final List<String> category;
    final @Nullable String description;
    final List<Field> fields;

    EventKind(String typeName, String label, String category, String fields) {
        this(typeName, label, category, null, fields);
    }

    EventKind(String name, String description, String fields) {
        this(
                OURS + name,
                name.replaceAll("(?<=.)(?=[A-Z])", " "),
                "Tidemark",
                "Tidemark's own event: " + description,
                fields);
    }

    EventKind(String typeName, String label, String category, @Nullable String description, String fields) {
        this.typeName = typeName;
        this.label = label;
        this.category = List.of(category.split("/"));
        this.description = description;
        this.fields = Stream.of(fields.split(",")).map(Field::parse).toList();
    }

    @SuppressWarnings("EnumOrdinal")
    int id() {
        return 40 + ordinal();
    }
}
