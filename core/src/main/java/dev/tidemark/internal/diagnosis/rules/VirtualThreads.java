package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.diagnosis.catalogue.Catalogue;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.tracker.Frame;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Groups waiting virtual threads by the user's line that they wait at. */
public final class VirtualThreads {
    private VirtualThreads() {}

    /** The user's own frame, or else the innermost. */
    public static Optional<Frame> line(String main, Holders.Waiting group) {
        return Catalogue.userFrame(group.frames(), main)
                .<Frame>map(frame -> frame)
                .or(() -> group.frames().stream().findFirst());
    }

    /** One group for each line, the largest first. It has the stack that most of its threads have. */
    public static List<Holders.Waiting> byLine(String main, Holders holders) {
        Map<Optional<Frame>, Holders.Waiting> groups = new LinkedHashMap<>();
        for (Holders.Waiting group : holders.heap().waiting()) {
            groups.merge(
                    line(main, group),
                    group,
                    (larger, smaller) -> new Holders.Waiting(
                            larger.frames(), larger.count() + smaller.count(), larger.bytes() + smaller.bytes()));
        }
        return groups.values().stream()
                .sorted(Comparator.comparingLong(group -> -group.count()))
                .toList();
    }

    /** How many threads of a walk wait at the same line as this group. */
    static long atLineOf(String main, Holders.Waiting group, Holders walk) {
        Optional<Frame> line = line(main, group);
        return walk.heap().waiting().stream()
                .filter(other -> line(main, other).equals(line))
                .mapToLong(Holders.Waiting::count)
                .sum();
    }
}
