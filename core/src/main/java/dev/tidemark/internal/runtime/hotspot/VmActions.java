package dev.tidemark.internal.runtime.hotspot;

import dev.tidemark.internal.runtime.hotspot.structs.Flags;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a JVM can be made to do. Unlike a look, each of these pauses it or changes it. */
public final class VmActions {
    private static final int COLLECTION_TRIES = 20;
    private static final Duration LONG_PATIENCE = Duration.ofSeconds(60);

    private final Commands commands;
    private final Flags flags;
    private final @Nullable String collector;
    private final PerfData atFirst;
    private final Supplier<PerfData> latest;

    VmActions(Commands commands, Flags flags, @Nullable String collector, PerfData atFirst, Supplier<PerfData> latest) {
        this.commands = commands;
        this.flags = flags;
        this.collector = collector;
        this.atFirst = atFirst;
        this.latest = latest;
    }

    /** Runs a full collection, by way of a histogram where {@code GC.run} is refused. Returns false if none ran. */
    public boolean collect() {
        boolean collected = false;
        // With this flag, these collectors only start a concurrent cycle.
        boolean futile = flags.on("ExplicitGCInvokesConcurrent") && ("G1".equals(collector) || "CMS".equals(collector));
        // A request is dropped while a thread is in a JNI critical region, as zlib's callers often are.
        for (int tries = 0; tries < COLLECTION_TRIES && !collected && !futile; tries++) {
            commands.run("GC.run", LONG_PATIENCE, line -> false);
            collected = collectedSinceOpened().orElse(!flags.on("DisableExplicitGC"));
        }
        if (!collected) {
            commands.run("GC.class_histogram", LONG_PATIENCE, line -> false);
        }
        return commands.closed().isEmpty() && collectedSinceOpened().orElse(true);
    }

    /** Has the JVM read every reference, with no collection. ZGC brings each one up to date as it is read. */
    public void updateReferences() {
        commands.run("GC.class_histogram -all", LONG_PATIENCE, line -> false);
    }

    /** Loads a JVMTI agent, by its path in the process's own file system. Returns the lines of the JVM's answer. */
    public List<String> loadAgent(String library, String options) {
        return commands.load(library, options, LONG_PATIENCE);
    }

    /** Loads a Java agent. The jar's path may be followed by {@code =} and its argument. */
    public List<String> loadJavaAgent(String jar) {
        return loadAgent("instrument", jar);
    }

    /** Whether it was told not to load agents while it runs. */
    public boolean refusesAgents() {
        return flags.text("EnableDynamicAgentLoading").equals("false");
    }

    /** Whether a collection has run since the JVM was opened, if its counters tell. Some flags and collectors refuse one. */
    private Optional<Boolean> collectedSinceOpened() {
        // ZGC on JDK 11 keeps no such counter.
        return !atFirst.numbers().containsKey("sun.gc.collector.0.invocations")
                ? Optional.empty()
                : Optional.of(latest.get().fullCollections() > atFirst.fullCollections());
    }

    /**
     * Asks the JVM to give freed malloc memory back to the kernel. Returns false if it could not be asked or cannot do
     * it.
     */
    public boolean trim() {
        return commands.run("System.trim_native_heap", LONG_PATIENCE, line -> true).stream()
                .anyMatch(line -> line.toLowerCase(Locale.ROOT).contains("trim") || line.contains("Done"));
    }
}
