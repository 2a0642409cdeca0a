package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Compares who keeps class loaders or threads in the first and the last walk. */
final class KeeperGains {
    private KeeperGains() {}

    /** How many more each keeper of the last walk has. It is empty unless there were two whole walks. */
    static Map<Holders.Keeper, Long> of(Evidence evidence, Holders.Kept kept) {
        List<Census> walks = wholeWalks(evidence);
        if (walks.size() < 2) {
            return Map.of();
        }
        List<Holders.Keeper> before = walks.get(0).holders().keepers();
        return walks.get(walks.size() - 1).holders().keepers().stream()
                .filter(keeper -> keeper.kept() == kept && keeper.state() == Holder.State.REACHABLE)
                .collect(Collectors.toMap(
                        keeper -> keeper,
                        keeper -> keeper.count()
                                - before.stream()
                                        .filter(old -> old.path().equals(keeper.path())
                                                && old.type().equals(keeper.type()))
                                        .mapToLong(Holders.Keeper::count)
                                        .sum(),
                        Long::sum));
    }

    /** How much a figure rose between the first and the last whole walk. */
    static long riseBetweenWalks(Evidence evidence, Meter meter) {
        List<Census> walks = wholeWalks(evidence);
        Series figure = evidence.meter(meter);
        return walks.isEmpty()
                ? 0
                : figure.at(walks.get(walks.size() - 1).millis())
                        - figure.at(walks.get(0).millis());
    }

    private static List<Census> wholeWalks(Evidence evidence) {
        return evidence.censuses().stream().filter(Census::isWhole).toList();
    }
}
