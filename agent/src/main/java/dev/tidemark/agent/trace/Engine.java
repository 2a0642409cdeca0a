package dev.tidemark.agent.trace;

import dev.tidemark.agent.trace.buffer.Callers;
import dev.tidemark.agent.trace.buffer.Store;
import dev.tidemark.agent.trace.hit.Dumps;
import dev.tidemark.agent.trace.hit.Hits;
import dev.tidemark.agent.trace.hit.InForce;
import dev.tidemark.agent.trace.hit.Listeners;
import dev.tidemark.agent.trace.hit.Printer;
import dev.tidemark.agent.trace.hit.Tracepoints;
import dev.tidemark.agent.trace.weave.Skipped;
import dev.tidemark.agent.trace.weave.Transformer;
import dev.tidemark.agent.trace.weave.Wanted;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.tracing.BuiltIn;
import dev.tidemark.internal.tracing.TraceStatus;
import dev.tidemark.internal.tracing.file.TraceFiles;
import dev.tidemark.internal.tracing.options.Action;
import dev.tidemark.internal.tracing.options.Setup;
import dev.tidemark.internal.tracing.options.TraceOption;
import dev.tidemark.internal.tracing.options.Trigger;
import dev.tidemark.internal.tracing.options.Xtrace;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.instrument.Instrumentation;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Puts options into force, all of them or none, and takes everything away again. */
public final class Engine {
    private static final String RULE = "-".repeat(26);

    private static @Nullable Transformer transformer;
    private static @Nullable GcWatch collections;
    private static @Nullable EngineThread thread;
    private static boolean hooked;

    private Engine() {}

    static synchronized void use(Instrumentation instrumentation) {
        if (transformer == null) {
            transformer = new Transformer(instrumentation);
        }
    }

    /** Returns notes on what selects nothing. */
    public static List<String> set(String text) {
        return Callers.untraced(() -> set(Xtrace.parse(text, name -> TraceFiles.text(Path.of(name)))));
    }

    private static synchronized List<String> set(List<TraceOption> options) {
        List<String> notes = new ArrayList<>(Setup.check(
                options,
                Stream.concat(BuiltIn.components().stream(), Tracepoints.own().stream())
                        .toList()));
        InForce before = Hits.inForce;
        Setup next = before.setup().with(options);
        check(next, notes);
        Set<String> names = options.stream().map(TraceOption::name).collect(Collectors.toSet());
        boolean afresh = names.contains("off");
        Store store = storeFor(next, afresh ? null : before.store());
        if (afresh) {
            Tracepoints.apply(Setup.OFF);
            writeCounts(before, notes);
            Hits.suspended = false;
        }
        boolean newCounts = afresh || names.contains("suspendcount") || names.contains("resumecount");
        options.stream()
                .map(TraceOption::name)
                .filter(name -> name.equals("suspend") || name.equals("resume"))
                .reduce((a, b) -> b)
                .ifPresent(last -> Hits.suspended = last.equals("suspend"));
        Hits.inForce = InForce.of(next, before.generation() + (newCounts ? 1 : 0), store);
        Tracepoints.apply(next);
        if (!Objects.equals(before.store(), store)) {
            close(before.store(), true, notes);
        }
        Dumps.allowMore();
        follow(next, options);
        if (next.isOff()) {
            Callers.forgetAll();
        }
        if (names.contains("what")) {
            Stream.of(
                            Stream.of("Trace engine configuration", RULE),
                            next.options().stream().map(option -> "-Xtrace:" + option.text()),
                            Stream.of(RULE))
                    .flatMap(lines -> lines)
                    .forEach(Printer::write);
        }
        if (names.contains("help")) {
            notes.add("The options are " + String.join(", ", Xtrace.names()) + ". See 'tidemark trace --help'.");
        }
        return notes;
    }

    private static void check(Setup next, List<String> notes) {
        if (transformer == null
                && (!next.methods().isEmpty()
                        || next.triggers().stream().anyMatch(each -> each.on() instanceof Trigger.Method))) {
            throw new Problem(
                    "methods can be traced only once the agent is loaded",
                    "start with -javaagent:tidemark-agent.jar, or use 'tidemark trace PID'");
        }
        Path folder = InForce.dumpFolder(next);
        boolean dumps = next.triggers().stream()
                .flatMap(each -> Stream.of(each.action(), each.exitAction()))
                .anyMatch(action ->
                        action != null && action.compareTo(Action.SNAP) >= 0 && action.compareTo(Action.LEDGER) <= 0);
        if (dumps && !(Files.isDirectory(folder) && Files.isWritable(folder))) {
            throw new Problem(
                    "dumps would go to " + folder + ", which the JVM cannot write",
                    "name another folder with dumpdir=");
        }
        boolean shown = Stream.of(BuiltIn.values())
                .map(BuiltIn::definition)
                .anyMatch(point ->
                        point.component().equals("mt") && next.stateOf(point).bits() != 0);
        if (!next.methods().isEmpty() && !shown) {
            notes.add("No method is traced while mt has no destination, such as print=mt or maximal=mt.");
        }
    }

    private static @Nullable Store storeFor(Setup next, @Nullable Store present) {
        Store.StoreOptions wanted = Store.StoreOptions.of(next);
        if (present != null ? present.options().equals(wanted) : !next.buffers()) {
            return present;
        }
        try {
            return new Store(wanted);
        } catch (IOException | InvalidPathException failure) {
            throw new Problem(
                    "the trace buffers cannot be made, since " + failure.getMessage(),
                    "name a new file that the JVM can write with output=, or start the options with none");
        }
    }

    /** Starts what the options need, and stops the rest. */
    private static void follow(Setup next, List<TraceOption> given) {
        if (next.isOff() && thread != null) {
            thread.stop();
            thread = null;
        } else if (!next.isOff() && thread == null) {
            thread = new EngineThread().start();
        }
        EngineThread running = thread;
        if (running != null) {
            running.watch(next.thresholds());
            for (TraceOption option : given) {
                if (option.name().equals("off")) {
                    running.neverEnd();
                } else if (option.name().equals("for") && option.value() instanceof TraceOption.Amount time) {
                    running.endAfter(Duration.ofMillis(time.amount()));
                }
            }
        }
        if (!hooked && !next.isOff()) {
            hooked = true;
            hookExit();
        }
        if (given.stream().anyMatch(option -> option.name().equals("external"))) {
            Listeners.forwardToJfr();
        }
        if (collections != null && !GcWatch.isWanted()) {
            collections.stop();
            collections = null;
        } else if (collections == null
                && ModuleLayer.boot().findModule("jdk.management").isPresent()
                && GcWatch.isWanted()) {
            collections = new GcWatch().start();
        }
        try {
            if (transformer != null) {
                transformer.apply(Wanted.of(next));
            }
        } catch (ReflectiveOperationException | IOException | RuntimeException | LinkageError failure) {
            Hits.failed(failure);
            throw new Problem(
                    "classes cannot be instrumented here (" + failure + ")",
                    "check for a security manager, or a second copy of the agent");
        }
    }

    /** Called by the engine's thread, once the time is over or a hit has failed. */
    static synchronized void end(EngineThread asking) {
        String failure = Hits.failure;
        if (!asking.equals(thread)) {
            return;
        } else if (failure != null) {
            Printer.say("tracing is off after a failure (" + failure + "); the program goes on");
        }
        set("off").forEach(Printer::say);
        Hits.failure = null;
    }

    private static void hookExit() {
        try {
            if (transformer == null || !transformer.runLast(Engine::atExit)) {
                Runtime.getRuntime().addShutdownHook(new Thread(Engine::atExit, "tidemark-trace-exit"));
            }
        } catch (IllegalStateException exiting) {
            // The files are left as after a kill.
        }
    }

    private static synchronized void atExit() {
        Callers.untraced(() -> {
            List<String> notes = new ArrayList<>();
            writeCounts(Hits.inForce, notes);
            close(Hits.inForce.store(), false, notes);
            notes.forEach(Printer::say);
            return notes;
        });
    }

    private static void close(@Nullable Store store, boolean keep, List<String> notes) {
        try {
            if (store != null) {
                store.close(keep);
            }
        } catch (IOException | UncheckedIOException failure) {
            notes.add("The trace file could not be finished (" + failure.getMessage() + ").");
        }
    }

    /** Writes the counts in OpenJ9's form, and under its file name unless that is taken. */
    private static void writeCounts(InForce from, List<String> notes) {
        Map<String, Long> counts = Tracepoints.counts();
        Tracepoints.resetCounts();
        Path file = from.dumpFolder().resolve("utTrcCounters");
        for (int number = 1; Files.exists(file, LinkOption.NOFOLLOW_LINKS); number++) {
            file = file.resolveSibling("utTrcCounters." + number);
        }
        String text = counts.entrySet().stream()
                .map(each -> each.getKey() + " " + each.getValue() + " \n")
                .collect(Collectors.joining());
        try {
            if (!counts.isEmpty()) {
                Files.writeString(file, text, StandardOpenOption.CREATE_NEW);
                notes.add("The counts are in " + file + ".");
            }
        } catch (IOException failure) {
            notes.add("The counts cannot be written to " + file + ". They are: " + text.replace(" \n", "; "));
        }
    }

    static synchronized TraceStatus status(List<String> notes) {
        InForce now = Hits.inForce;
        Store store = now.store();
        long dropped = Hits.DROPPED.get();
        return new TraceStatus(
                now.setup().options().stream().map(TraceOption::text).toList(),
                Hits.suspended,
                store == null ? List.of() : store.files(),
                transformer == null ? 0 : transformer.methods(),
                Tracepoints.counts(),
                Skipped.all(),
                Stream.of(
                                notes.stream(),
                                Stream.ofNullable(thread)
                                        .flatMap(each -> each.timeLeft().stream())
                                        .map(left -> "All of it goes off in " + Sizes.span(left) + ", as for= asked."),
                                Stream.of(Sizes.count(dropped, "hit") + " found no stack, heap or standard error.")
                                        .filter(any -> dropped > 0))
                        .flatMap(lines -> lines)
                        .toList(),
                Tracepoints.own());
    }
}
