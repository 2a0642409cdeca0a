package dev.tidemark.internal.diagnosis.rules;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.catalogue.Catalogue;
import dev.tidemark.internal.diagnosis.catalogue.Entry;
import dev.tidemark.internal.diagnosis.catalogue.RuntimeEntries;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.runtime.JvmPart;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Places the parts of the JVM's malloc that were read from its structures among NMT's categories and the block sizes. */
record JvmParts(Evidence evidence) {
    /** The categories, each with the parts that it includes, and then the parts that are in none of them. */
    List<Identified> with(List<Identified> categories, Account all) {
        List<Identified> parts = all.children().stream()
                .filter(account -> account.type() == Account.Type.JVM_PART)
                .flatMap(account -> identify(account).stream())
                .collect(Collectors.toCollection(ArrayList::new));
        List<Identified> placed = new ArrayList<>();
        for (Identified category : categories) {
            List<Identified> within =
                    parts.stream().filter(part -> isIn(part, category)).toList();
            parts.removeIf(part -> isIn(part, category));
            placed.add(category.withChildren(within));
        }
        placed.addAll(parts);
        return placed;
    }

    private static JvmPart kind(Account account) {
        return JvmPart.labelled(account.name()).orElseThrow();
    }

    /** The collector's sets and JFR's buffers have a set size. Direct buffers and Unsafe are told by their stacks, sizes and holders. */
    private Optional<Identified> identify(Account account) {
        return Optional.ofNullable(
                switch (kind(account)) {
                    case COMPILER -> Identified.of(account, Thresholds.COMPILER, RuntimeEntries.COMPILER, List.of());
                    case MONITORS -> Identified.of(account, Thresholds.JVM_PART, RuntimeEntries.MONITORS, List.of());
                    case JNI_REFERENCES ->
                        Identified.of(account, Thresholds.JVM_PART, RuntimeEntries.JNI_REFERENCES, List.of());
                    case ENDED_THREADS ->
                        Identified.of(account, Thresholds.JVM_PART, RuntimeEntries.ENDED_THREADS, List.of());
                    case SYMBOLS -> Identified.of(account, Thresholds.JVM_NAMES, RuntimeEntries.SYMBOLS, List.of());
                    case NETTY ->
                        tellsOfNetty(account)
                                ? Identified.of(account, Thresholds.POOL_COUNTER, Catalogue.ofNettysPool(), List.of())
                                : null;
                    case COLLECTOR, JFR, DIRECT, UNSAFE -> null;
                });
    }

    /** Netty's count only adds something if it grew where the tracker did not see that. */
    private boolean tellsOfNetty(Account account) {
        return evidence.watched(account.bytes()).growth() >= Thresholds.POOL_COUNTER.growth(false)
                && evidence.rss()
                        .all()
                        .flatMap(stack -> stack.marks().frames().stream())
                        .noneMatch(frame -> frame.name().contains("netty.buffer."));
    }

    private static boolean isIn(Identified part, Identified category) {
        return switch (kind(part.account())) {
            case NETTY -> category.name().equals("Other");
            case JNI_REFERENCES -> category.name().equals("Internal");
            case ENDED_THREADS -> category.name().equals("Thread");
            default -> Objects.equals(part.entry(), category.entry());
        };
    }

    /**
     * Leaves out the groups of blocks that are only another view of a part, or of a category of the JVM's own. Those know what
     * the blocks are, and a size does not.
     */
    List<Identified> withoutTheirBlocks(List<Identified> groups, List<Identified> placed) {
        List<Identified> parts = placed.stream()
                .flatMap(Identified::all)
                .filter(each -> each.children().isEmpty())
                .toList();
        // Headers and rounding can treble the size of the smallest blocks.
        long[] room = parts.stream()
                .mapToLong(part -> evidence.now(part.account().bytes())
                        * (RuntimeEntries.SYMBOLS.equals(part.entry()) ? 12 : 5)
                        / 4)
                .toArray();
        List<Identified> left = new ArrayList<>();
        for (Identified group : groups) {
            long size = Objects.requireNonNull(group.blocks()).leader().size();
            int[] fitting = IntStream.range(0, parts.size())
                    .filter(i -> !group.isKnown() && mayHave(parts.get(i), size))
                    .toArray();
            long all = IntStream.of(fitting).mapToLong(i -> room[i]).sum();
            long held = evidence.now(group.account().bytes());
            if (all == 0 || held > all) {
                left.add(group);
            } else {
                IntStream.of(fitting).forEach(i -> room[i] -= Sizes.share(room[i], held, all));
            }
        }
        return left;
    }

    private static boolean mayHave(Identified part, long blockSize) {
        Entry entry = part.entry();
        if (RuntimeEntries.MONITORS.equals(entry)) {
            // Up to JDK 14, 128 of them share a block.
            return (blockSize >= 192 && blockSize <= 320) || (blockSize >= 20 * KIB && blockSize <= 40 * KIB);
        } else if (RuntimeEntries.JNI_REFERENCES.equals(entry)) {
            return blockSize >= 288 && blockSize <= 768;
        } else if (RuntimeEntries.ENDED_THREADS.equals(entry)) {
            return blockSize <= 4 * KIB;
        } else if (RuntimeEntries.SYMBOLS.equals(entry)) {
            // A string has a node, and a share of a block of references.
            return blockSize <= 128 || (blockSize >= 600 && blockSize <= 768);
        }
        return blockSize >= 31 * KIB
                && (RuntimeEntries.COMPILER.equals(entry) || part.thresholds() == Thresholds.POOL_COUNTER);
    }
}
