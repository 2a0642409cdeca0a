package dev.tidemark.cli.common;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.replay.Replay;
import dev.tidemark.internal.replay.plan.Recorded;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** All that {@code replay} has to say. {@code changes} are against a baseline. */
public record ReplayAnswer(Replay replay, Optional<Replay.Choice> advice, List<Replay.MeasureChange> changes) {
    public ReplayAnswer {
        changes = List.copyOf(changes);
    }

    /** The advised variables, in a form to paste before {@code java}. */
    public static String environment(Replay.Choice advice) {
        return advice.environment().entrySet().stream()
                .map(each -> each.getKey() + "=" + Style.shellWord(each.getValue()))
                .collect(Collectors.joining(" "));
    }

    public List<String> notes() {
        Recorded recorded = replay.recorded();
        List<String> notes = new ArrayList<>(replay.notes());
        if (!recorded.trace().fromStart()) {
            notes.add("The trace began late, so the figures leave out the blocks from before it, of which "
                    + Sizes.count(recorded.unknownFrees()) + " were freed.");
        }
        if (replay.settle().toSeconds() < 12
                && replay.trials().stream().anyMatch(trial -> trial.name().equals("jemalloc-background"))) {
            notes.add("jemalloc takes over 10 s to purge, so a shorter --settle is unfair to it.");
        }
        if (recorded.trace().headerBytes() == 0) {
            notes.add("NMT was off, so HotSpot's blocks have no types. -XX:NativeMemoryTracking=summary gives them.");
        }
        return notes;
    }
}
