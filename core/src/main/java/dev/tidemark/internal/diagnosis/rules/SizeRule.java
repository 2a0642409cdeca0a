package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.diagnosis.catalogue.Entry;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.ProcessFacts;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.linux.Container;
import dev.tidemark.internal.runtime.Vm;
import java.util.Optional;
import java.util.stream.Stream;

/** Judges what is large or numerous at the end, whatever its course was. */
public record SizeRule(Evidence evidence) {
    /** A deleted file or two stay mapped in many healthy programs. */
    private static final int LEAST_DELETED = 10;

    /** Nobody keeps more open streams, statements or the like than this on purpose. */
    static final int MANY_OBJECTS = 200;

    Optional<Judgement> judge(Observation seen) {
        Identified account = seen.account();
        if (seen.number() >= account.thresholds().many() && account.type() != Account.Type.METASPACE) {
            return Optional.of(Judgement.of(Judgement.Fact.MANY, Verdict.SUSPECT, seen.held(), seen));
        } else if (!isLarge(seen)) {
            return Optional.empty();
        } else if (account.type() == Account.Type.RETAINED) {
            Vm vm = evidence.program().vm();
            boolean oneMethod =
                    vm != null && vm.ownMalloc().hugeMethod() != null && leftByCompiler(evidence) >= seen.held() / 3;
            return Optional.of(
                    oneMethod
                            ? Judgement.of(Judgement.Fact.LEFT_BY_COMPILER, Verdict.SPIKE, seen.held(), seen)
                            : Judgement.of(Judgement.Fact.FREED_BUT_KEPT, Verdict.RETAINED, seen.held(), seen));
        }
        ProcessFacts program = evidence.program();
        // Only a tracker that was there from the start knows that the rest of the allocator's memory is not in use.
        boolean unowned = account.type() == Account.Type.MALLOC
                && program.tracker() == ProcessFacts.Tracker.AT_START
                && evidence.resident(Kind.MALLOC) >= seen.held() / 2;
        return Optional.of(
                unowned
                        ? Judgement.of(Judgement.Fact.UNOWNED_IN_ARENAS, Verdict.RETAINED, seen.held(), seen)
                        : Judgement.of(Judgement.Fact.LARGE, Verdict.SUSPECT, seen.held(), seen));
    }

    boolean isLarge(Observation seen) {
        Identified account = seen.account();
        long least = account.thresholds().large();
        return switch (account.thresholds()) {
            case KNOWN_BLOCKS -> Thresholds.isLarge(2 * seen.held(), 2 * least, evidence);
            case STACK ->
                large(
                        seen,
                        seen.number() < StackGrouping.FEW_BLOCKS
                                        && !account.nature().keptOnPurpose()
                                ? Thresholds.FEW_BLOCKS.large()
                                : least);
            case JVM_MALLOC -> account.type() == Account.Type.STACK && large(seen, Thresholds.jvmOwnMalloc(evidence));
            case MALLOC ->
                large(
                        seen,
                        evidence.program().tracker() == ProcessFacts.Tracker.AT_START
                                ? least
                                : Thresholds.jvmOwnMalloc(evidence));
            case UNATTRIBUTED -> large(seen, mallocWalked(evidence) ? least : Thresholds.jvmOwnMalloc(evidence));
            case METASPACE ->
                large(seen, least)
                        && (tooManyLoaders(evidence).isPresent()
                                || seen.number() >= account.thresholds().many()
                                || seen.held() >= Math.max(Thresholds.DOMINANT_METASPACE, evidence.size() / 3));
            case DELETED_FILES -> seen.number() >= LEAST_DELETED && large(seen, least);
            default -> large(seen, least);
        };
    }

    private boolean large(Observation seen, long least) {
        return Thresholds.isLarge(seen.held(), least, evidence);
    }

    public static long leftByCompiler(Evidence evidence) {
        Vm vm = evidence.program().vm();
        return vm == null ? 0 : vm.ownMalloc().leftByCompiler();
    }

    /** Whether what is unattributed is surely not malloc's. A walk cannot find a large block whose header is in swap. */
    public static boolean mallocWalked(Evidence evidence) {
        Malloc malloc = evidence.program().malloc();
        Container container = evidence.limits().container();
        return malloc.walked()
                && (malloc.basis() == Basis.MEASURED
                        || container == null
                        || container.cgroup().swap() == null
                        || container.cgroup().swap().used() == 0);
    }

    /** Whether much has outlived a collection. Only a walk can tell how much of that is garbage. */
    public static boolean mayHaveLargeHeap(Evidence evidence) {
        Vm vm = evidence.program().vm();
        return vm != null
                && (Thresholds.isLargeHeap(vm.survivedHeap(), vm.maxHeap())
                        || (vm.survivedHeap() != null
                                && vm.maxHeap() != null
                                && vm.survivedHeap() >= vm.maxHeap() * 0.6));
    }

    /** The same with the young objects. Garbage costs a walk nothing, so it is worth one to find out. */
    public static boolean usesMuchHeap(Evidence evidence) {
        Vm vm = evidence.program().vm();
        return mayHaveLargeHeap(evidence) || (vm != null && Thresholds.isLargeHeap(vm.usedHeap(), vm.maxHeap()));
    }

    /** The bytes of malloc that a walk could neither place nor prove to be lost, if they are many, and otherwise 0. */
    public static long withoutHolder(Evidence evidence) {
        Holders holders = evidence.program().holders();
        if (holders == null || holders.everyRootRead() || holders.paused() != null) {
            return 0;
        }
        long bytes = holders.holders().stream()
                .filter(holder ->
                        holder.state() == Holder.State.NATIVE && holder.traits().contains(Holder.Trait.REST))
                .mapToLong(Holder::malloc)
                .sum();
        return Thresholds.isLarge(bytes, Thresholds.HELD.large(), evidence) ? bytes : 0;
    }

    /** The type of class loader of which there are more than an application has use for. */
    public static Optional<Vm.Loaders> tooManyLoaders(Evidence evidence) {
        return Stream.ofNullable(evidence.program().vm())
                .flatMap(vm -> vm.loaders().stream())
                .filter(loaders -> loaders.type().endsWith(".reflect.DelegatingClassLoader")
                        ? loaders.count() >= Thresholds.MANY_REFLECTION_LOADERS
                        : loaders.count() >= Thresholds.MANY_LOADERS
                                || loaders.small() >= Thresholds.MANY_SMALL_LOADERS)
                .findFirst();
    }

    /** Whether it is many objects of a kind that is meant to be closed. Buffers are not, since programs pool them. */
    static boolean holdsOpenObjects(Identified account) {
        Entry entry = account.entry();
        return entry != null
                && account.isKnown()
                && !entry.allocatedByJvm()
                && account.account().count().last() >= MANY_OBJECTS
                && (entry.nature() == Nature.FREED_BY_CALLER || entry.nature() == Nature.FREED_BY_CLEANER);
    }
}
