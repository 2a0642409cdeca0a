package dev.tidemark.internal.diagnosis;

import static dev.tidemark.internal.base.Sizes.MIB;
import static dev.tidemark.internal.holders.Holder.State.ORPHANED;
import static dev.tidemark.internal.holders.Holder.State.REACHABLE;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Made-up holders and walks, and short forms of what a diagnosis makes of them. */
final class SimulatedWalks {
    static final long MAX_HEAP = 512 * MIB;

    private SimulatedWalks() {}

    /** Blocks read as {@code SIZExCOUNT}. */
    static List<Malloc.Blocks> blocks(String text) {
        return Stream.of(text.split(" "))
                .filter(each -> !each.isEmpty())
                .map(each ->
                        Stream.of(each.split("x")).mapToLong(Long::parseLong).toArray())
                .map(each -> new Malloc.Blocks(each[0], each[1], each[0] * each[1]))
                .toList();
    }

    static long bytes(List<Malloc.Blocks> sizes) {
        return sizes.stream().mapToLong(Malloc.Blocks::bytes).sum();
    }

    static Holder holder(
            Holder.State state, String path, String type, long count, long heap, String sizes, Holder.Trait... traits) {
        List<String> steps = path.isEmpty() ? List.of() : List.of(path.split(" > "));
        return new Holder(
                state,
                steps,
                type,
                count,
                heap * MIB,
                bytes(blocks(sizes)),
                0,
                List.of(type),
                blocks(sizes),
                Set.of(traits),
                null,
                null);
    }

    static Holder kept(String path, String type, long count, String sizes, Holder.Trait... traits) {
        return holder(REACHABLE, path, type, count, 0, sizes, traits);
    }

    static Holder inHeap(String path, long mebibytes, Holder.Trait... traits) {
        return holder(REACHABLE, path, "app.Session", 1_000_000, mebibytes, "", traits);
    }

    static Holders walk(Holders.Doubt doubt, List<Holders.Keeper> keepers, Holder... rows) {
        return new Holders(
                doubt,
                1,
                Duration.ofSeconds(1),
                null,
                Holders.Heap.of(Stream.of(rows).mapToLong(Holder::heap).sum(), 1, null, MAX_HEAP),
                Stream.of(rows).mapToLong(Holder::malloc).sum(),
                Stream.of(rows).anyMatch(row -> row.state() == ORPHANED),
                List.of(rows),
                List.of(),
                keepers,
                List.of());
    }

    static Holders walk(Holder... rows) {
        return walk(null, List.of(), rows);
    }

    static String findings(Report report) {
        return report.findings().stream()
                .map(finding -> String.join(
                                " ",
                                finding.rule().id(),
                                finding.verdict().id(),
                                finding.subject(),
                                finding.path().stream().findFirst().orElse(""))
                        .strip())
                .collect(Collectors.joining(", "));
    }

    static String text(Report report) {
        return report.findings().stream()
                .map(finding -> finding.summary() + finding.evidence() + finding.advice())
                .collect(Collectors.joining());
    }
}
