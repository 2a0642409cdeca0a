package dev.tidemark.bench;

import dev.tidemark.harness.Run;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** One command, with its wall times in milliseconds and its peak RSS in KiB. */
record TimedCommand(String name, List<String> command, List<Long> millis, List<Long> kibibytes) {
    TimedCommand(String name, Object... command) {
        this(name, Stream.of(command).map(String::valueOf).toList(), new ArrayList<>(), new ArrayList<>());
    }

    Run measure() {
        List<String> timed = new ArrayList<>(List.of("/usr/bin/time", "-f", "%M"));
        timed.addAll(command);
        Run run = Run.of(timed, Map.of()).succeeded();
        List<String> lines = run.err().lines().toList();
        millis.add(run.time().toMillis());
        kibibytes.add(Long.valueOf(lines.get(lines.size() - 1)));
        return run;
    }
}
