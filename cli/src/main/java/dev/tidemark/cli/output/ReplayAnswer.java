package dev.tidemark.cli.output;

import dev.tidemark.internal.model.MallocTrace;
import dev.tidemark.internal.model.Recorded;
import dev.tidemark.internal.model.Replay;
import dev.tidemark.internal.model.Sizes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** All that {@code replay} has to say. {@code changes} are against a baseline. */
public record ReplayAnswer(Replay replay, Optional<Replay.Advice> advice, List<Replay.Change> changes) {
    public ReplayAnswer {
        changes = List.copyOf(changes);
    }

    /** To paste before {@code java}. */
    static String environment(Replay.Advice advice) {
        return advice.environment().entrySet().stream()
                .map(each -> each.getKey() + "=" + Style.shellWord(each.getValue()))
                .collect(Collectors.joining(" "));
    }

    Headline headline() {
        Recorded recorded = replay.recorded();
        MallocTrace trace = recorded.trace();
        String ending =
                switch (trace.end()) {
                    case OPEN -> "It has no end: the process was killed, or runs on.";
                    case STOPPED -> "The process ran on.";
                    case EXITED -> "The process exited.";
                    case FULL -> "It ends at its size limit, before the process did.";
                    case FAILED -> "It ends where its file could no longer be written.";
                    case DAMAGED -> "The file is damaged, and this is what can be read.";
                    case TRUNCATED -> "The file is truncated, and this is its whole part.";
                };
        return new Headline(
                trace.name().isEmpty() ? "malloc trace" : trace.name(),
                "pid " + trace.pid()
                        + (trace.javaVersion().isEmpty()
                                ? ""
                                : "  JDK " + trace.javaVersion().replaceFirst("[-+].*", ""))
                        + "  " + trace.allocator(),
                List.of(Sizes.count(recorded.samples(), "operation") + " in " + Sizes.span(trace.duration()) + " from "
                        + (trace.fromStart() ? "its start" : Figures.moment(trace.started())) + ". " + ending));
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
