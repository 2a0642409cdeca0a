package dev.tidemark.bench;

import dev.tidemark.bench.FaultCase.Twin;
import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Kernel;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedStackTrace;
import jdk.jfr.consumer.RecordingFile;

/**
 * What other tools have of a case's fault. Each is in the JVM from its start, and gets credit for the planted line wherever that ranks.
 *
 * @param nmt the category of NMT that grew most, if the categories together grew by a third as much as RSS
 * @param profiler whether async-profiler's profile of native leaks or of live objects has the line
 * @param jfr whether JFR's events of old objects, or of threads, processes and classes that began, have the line
 */
record Peers(Optional<String> nmt, boolean profiler, boolean jfr) {
    private static final Pattern GROWN_CATEGORY =
            Pattern.compile("(?m)^-\\s+(\\w[\\w ]*) \\(.*committed=\\d+KB \\+(\\d+)KB");
    private static final List<String> EVENTS =
            List.of("jdk.OldObjectSample", "jdk.ThreadStart", "jdk.ProcessStart", "jdk.ClassDefine");

    /** These grow because JFR and async-profiler are running. */
    private static final Set<String> OF_THE_TOOLS = Set.of("Tracing", "Native Memory Tracking");

    static Peers of(FaultCase subject, Duration growth, Path temporary, Path profiler)
            throws IOException, InterruptedException {
        Path folder = Files.createTempDirectory(temporary, "peers");
        Path profile = folder.resolve("profile.jfr");
        Path recording = folder.resolve("recording.jfr");
        String events = EVENTS.stream()
                .map(event -> ",+" + event + "#enabled=true,+" + event + "#stackTrace=true")
                .collect(Collectors.joining());
        try (Child child = subject.start(
                Twin.NONE,
                folder,
                "-XX:NativeMemoryTracking=summary",
                "-agentpath:" + profiler + "=start,nativemem=512k,alloc,live,jfr,file=" + profile,
                "-XX:StartFlightRecording=name=case,settings=none" + events
                        + ",+jdk.OldObjectSample#cutoff=0ns,filename=" + recording)) {
            jcmd(subject, child, "VM.native_memory baseline");
            long rss = Kernel.rss(child.pid());
            Thread.sleep(growth.toMillis());
            Optional<String> category =
                    category(jcmd(subject, child, "VM.native_memory summary.diff"), Kernel.rss(child.pid()) - rss);
            jcmd(subject, child, "JVMTI.agent_load " + profiler + " stop");
            jcmd(subject, child, "JFR.stop name=case");
            child.kill();
            return new Peers(
                    category,
                    FaultCase.anyHasPlantedLine(profiled(profile, "--nativemem", "--leak"))
                            || FaultCase.anyHasPlantedLine(profiled(profile, "--live")),
                    FaultCase.anyHasPlantedLine(recorded(recording)));
        }
    }

    private static String jcmd(FaultCase subject, Child child, String command) {
        return Run.of(
                        List.of(
                                Jdk.find(subject.jdk())
                                        .orElseThrow()
                                        .tool("jcmd")
                                        .toString(),
                                String.valueOf(child.pid()),
                                command),
                        Map.of())
                .succeeded()
                .out();
    }

    private static Optional<String> category(String diff, long grown) {
        ToLongFunction<MatchResult> bytes = match -> Long.parseLong(match.group(2)) * Kernel.KIB;
        List<MatchResult> categories = GROWN_CATEGORY
                .matcher(diff)
                .results()
                .filter(match -> !OF_THE_TOOLS.contains(match.group(1)))
                .toList();
        return categories.stream()
                .max(Comparator.comparingLong(bytes))
                .filter(largest -> categories.stream().mapToLong(bytes).sum() >= Math.max(grown / 3, 4 * Kernel.MIB))
                .map(largest -> largest.group(1));
    }

    /** The profiler's own converter decides what has leaked. */
    private static List<String> profiled(Path profile, String... options) throws IOException {
        Path stacks = profile.resolveSibling("stacks.collapsed");
        List<String> command = new ArrayList<>(List.of(
                Jdk.current().tool("java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-jar",
                Checkout.ROOT.resolve("bench/target/lib/jfr-converter.jar").toString(),
                "--lines",
                "--dot"));
        command.addAll(List.of(options));
        command.addAll(List.of(profile.toString(), stacks.toString()));
        Run.of(command, Map.of()).succeeded();
        return Files.readAllLines(stacks).stream()
                .map(line -> {
                    List<String> frames = Arrays.asList(line.split(";"));
                    Collections.reverse(frames);
                    return String.join(";", frames);
                })
                .toList();
    }

    private static Set<String> recorded(Path recording) throws IOException {
        Set<String> stacks = new HashSet<>();
        try (RecordingFile file = new RecordingFile(recording)) {
            while (file.hasMoreEvents()) {
                RecordedEvent event = file.readEvent();
                RecordedStackTrace stack = event.getStackTrace();
                if (stack != null && EVENTS.contains(event.getEventType().getName())) {
                    stacks.add(stack.getFrames().stream()
                            .filter(frame -> frame.getMethod() != null)
                            .map(frame -> frame.getMethod().getType().getName() + "."
                                    + frame.getMethod().getName() + ":" + frame.getLineNumber())
                            .collect(Collectors.joining(";")));
                }
            }
        }
        return stacks;
    }
}
