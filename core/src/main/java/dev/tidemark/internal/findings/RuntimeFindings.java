package dev.tidemark.internal.findings;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.diagnosis.Verdict;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.MappedFiles;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.sources.live.Memory;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Findings on threads, classes and mapped files. */
final class RuntimeFindings {
    /** Above the default size of any common server's pool. */
    private static final int MANY_THREADS = 500;

    private static final int MANY_LOADERS = 1_000;
    private static final int MANY_SMALL_LOADERS = 100;
    /** Up to JDK 21, reflection makes a loader for each method that it calls often. */
    private static final int MANY_REFLECTION_LOADERS = 20_000;

    private static final int MANY_CLASSES = 100_000;
    static final int MANY_DELETED = 500;

    static final String EXECUTORS =
            "java.util.concurrent.Executors gives this name, and such a pool's threads live until it is shut down.";
    static final String UNMAP =
            "Fix: unmap a file before deleting it. A MappedByteBuffer is unmapped only when it is collected, so drop it, or map through an Arena and close that.";
    static final List<String> FEWER_CLASSES = List.of(
            "Fix: generate each class once and reuse it, or let go of its loader; a heap dump shows what keeps the loaders.",
            "Guard: -XX:MaxMetaspaceSize turns the kill into a collection, and then an OutOfMemoryError.");

    private RuntimeFindings() {}

    static String shareAnExecutor(Memory memory) {
        return "Fix: share one bounded executor, or shut each one down; jcmd " + memory.pid()
                + " Thread.print shows what they run.";
    }

    static List<Finding> threads(Memory memory, LookTrend trend) {
        return memory.ledger().children(Kind.THREAD_STACKS).stream()
                .flatMap(threads -> threads(memory, trend, threads).stream())
                .toList();
    }

    static List<Finding> mappedFiles(Memory memory, LookTrend trend) {
        List<Finding> findings =
                new ArrayList<>(mappings(memory, trend).stream().toList());
        for (Row.Child mapped : memory.ledger().children(Kind.MAPPED_FILES)) {
            if (findings.stream().noneMatch(finding -> finding.subject().equals(mapped.name()))) {
                sharedMemory(memory, trend, mapped).ifPresent(findings::add);
            }
        }
        return findings;
    }

    private static Optional<Finding> threads(Memory memory, LookTrend trend, Row.Child threads) {
        int count = Objects.requireNonNullElse(threads.count(), 0);
        String name = threads.name();
        boolean assorted = name.equals(Row.Child.OTHERS);
        boolean many = count >= (assorted ? 2 : 1) * MANY_THREADS;
        if (count == 0 || (!many && !Findings.large(memory, threads.resident(), 100 * MIB))) {
            return Optional.empty();
        }
        List<String> evidence = new ArrayList<>(
                List.of("Each stack has " + Sizes.of(threads.resident() / count) + " resident on average."));
        List<String> advice = new ArrayList<>();
        if (name.startsWith("pool-*-")) {
            evidence.add(EXECUTORS);
        }
        advice.add(
                many
                        ? shareAnExecutor(memory)
                        : "Fix: a stack stays as large as its deepest call. Use fewer of these threads, lower -Xss, or let idle ones end.");
        boolean deep = name.equals(Row.Child.DEEP_STACKS);
        if (deep) {
            advice.add("Who: with access to its memory, Tidemark names these threads");
        }
        String which = assorted ? " with assorted names" : deep ? " with deep stacks" : " named " + name;
        String summary = Sizes.count(count, "thread") + which + " hold " + Findings.share(memory, threads.resident())
                + " of stack.";
        Finding finding = new Finding(
                Verdict.SUSPECT, assorted || deep ? "threads" : name, threads.resident(), summary, evidence, advice);
        Finding byCount = trend.judgeCount(
                finding, count, "thread", baseline -> LookTrend.count(baseline, Kind.THREAD_STACKS, name));
        Finding byBytes = trend.judge(finding, baseline -> trend.child(baseline, Kind.THREAD_STACKS, name));
        return Optional.of(byCount.verdict() != Verdict.LEAK && byBytes.verdict() == Verdict.LEAK ? byBytes : byCount);
    }

    /** Unlike a mapped file, memory that is shared with no file behind it cannot be reclaimed. */
    private static Optional<Finding> sharedMemory(Memory memory, LookTrend trend, Row.Child mapped) {
        String name = mapped.name();
        boolean shared = name.equals(Row.Child.SHARED_ANONYMOUS)
                || Stream.of("/memfd:", "/SYSV", "/dev/shm/").anyMatch(name::startsWith);
        if (!shared || !Findings.large(memory, mapped.resident(), 128 * MIB)) {
            return Optional.empty();
        }
        Finding finding = new Finding(
                Verdict.SUSPECT,
                name,
                mapped.resident(),
                Findings.share(memory, mapped.resident()) + " is shared memory, in "
                        + Sizes.count(Objects.requireNonNullElse(mapped.count(), 1), "mapping") + " of " + name + ".",
                List.of(
                        "It counts against a container's limit, and the kernel cannot drop it as it drops a mapped file's pages."),
                List.of("Fix: unmap it when done with it, or keep it in a file on a disk."));
        return Optional.of(trend.judge(finding, baseline -> trend.child(baseline, Kind.MAPPED_FILES, name)));
    }

    static Optional<Finding> classes(Memory memory, LookTrend trend) {
        Vm vm = memory.vm();
        long bytes = memory.ledger().resident(Kind.METASPACE);
        if (vm == null || !Findings.large(memory, bytes, 48 * MIB)) {
            return Optional.empty();
        }
        Long loaded = vm.loadedClasses();
        long unloaded = Objects.requireNonNullElse(vm.unloadedClasses(), 0L);
        Optional<Vm.Loaders> loaders =
                vm.loaders().stream().filter(RuntimeFindings::tooMany).findFirst();
        boolean dominant = bytes >= Math.max(200 * MIB, memory.trueSize() / 2);
        if (loaders.isEmpty() && !dominant && (loaded == null || loaded - unloaded < MANY_CLASSES)) {
            return Optional.empty();
        }
        List<String> evidence = new ArrayList<>();
        if (loaded != null) {
            evidence.add(Sizes.count(loaded) + " classes were loaded and " + Sizes.count(unloaded) + " unloaded.");
        }
        loaders.filter(type -> type.small() > 0)
                .ifPresent(type -> evidence.add(Sizes.count(type.small()) + " of these loaders hold "
                        + Vm.Loaders.FEW_CLASSES + " classes or fewer."));
        String summary = Findings.share(memory, bytes) + " of metaspace"
                + loaders.map(type -> ", with " + Sizes.count(type.count()) + " class loaders of type " + type.type())
                        .orElse(", which is more than an application's own classes usually take")
                + ".";
        Finding finding = new Finding(Verdict.SUSPECT, "metaspace", bytes, summary, evidence, FEWER_CLASSES);
        return Optional.of(trend.judge(finding, baseline -> trend.row(baseline, Kind.METASPACE)));
    }

    private static boolean tooMany(Vm.Loaders loaders) {
        if (loaders.type().endsWith(".reflect.DelegatingClassLoader")) {
            return loaders.count() >= MANY_REFLECTION_LOADERS;
        }
        return loaders.count() >= MANY_LOADERS || loaders.small() >= MANY_SMALL_LOADERS;
    }

    static Finding deletedFiles(Row.Child deleted, List<String> evidence) {
        String summary = Sizes.count(Objects.requireNonNullElse(deleted.count(), 0), "mapping")
                + " of deleted files like " + deleted.name() + " hold " + Sizes.of(deleted.resident()) + ".";
        return new Finding(Verdict.SUSPECT, deleted.name(), deleted.resident(), summary, evidence, List.of(UNMAP))
                .withEvidence("A deleted file keeps its space for as long as it is mapped.");
    }

    private static Optional<Finding> mappings(Memory memory, LookTrend trend) {
        MappedFiles files = memory.files();
        Long most = files.maxMappings();
        String against = "The process has " + Sizes.count(files.mappings()) + " mappings"
                + (most == null
                        ? "."
                        : " of the " + Sizes.count(most)
                                + " that vm.max_map_count allows; past that, every mmap fails.");
        for (Row.Child deleted : files.deleted()) {
            int count = Objects.requireNonNullElse(deleted.count(), 0);
            if (count >= MANY_DELETED || (count >= 10 && Findings.large(memory, deleted.resident(), 64 * MIB))) {
                return Optional.of(trend.judgeCount(
                        deletedFiles(deleted, List.of(against)),
                        count,
                        "mapping",
                        baseline -> LookTrend.count(baseline, Kind.MAPPED_FILES, deleted.name())));
            }
        }
        if (most == null || files.mappings() < most / 5 * 4) {
            return Optional.empty();
        }
        List<String> evidence = memory.ledger().children(Kind.MAPPED_FILES).stream()
                .filter(child -> Objects.requireNonNullElse(child.count(), 0) > files.mappings() / 10)
                .map(child ->
                        Sizes.count(Objects.requireNonNullElse(child.count(), 0)) + " are of " + child.name() + ".")
                .toList();
        return Optional.of(new Finding(
                Verdict.SIZING,
                "vm.max_map_count",
                memory.ledger().resident(Kind.MAPPED_FILES),
                against,
                evidence,
                List.of("Fix: map fewer files, or raise it on the host: sysctl vm.max_map_count=" + 4 * most)));
    }
}
