package dev.tidemark.internal.management;

import dev.tidemark.Counter;
import dev.tidemark.Support;
import dev.tidemark.Support.Feature;
import dev.tidemark.Support.Source;
import dev.tidemark.ThreadKind;
import dev.tidemark.VmInfo;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.cpu.ThreadKinds;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Fields;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Connection;
import dev.tidemark.internal.runtime.hotspot.Control;
import dev.tidemark.internal.runtime.hotspot.CounterValues;
import dev.tidemark.internal.runtime.hotspot.PerfData;
import dev.tidemark.internal.runtime.jmx.RuntimeBeans;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads what a JVM is, what it supports, and its counters. None of it starts the JMX agent while the JVM keeps
 * counters.
 */
public record VmFacts(Connection connection) {
    public Support support() {
        Map<Source, String> closed = new EnumMap<>(Source.class);
        Control control = connection.findControl().orElse(null);
        if (control == null) {
            Stream.of(Source.values())
                    .forEach(source -> closed.put(
                            source, String.valueOf(connection.whyNoControl().getMessage())));
            return new Support(Set.of(), closed, false);
        }
        PerfData counters = control.counters();
        if (counters.numbers().isEmpty()) {
            closed.put(
                    Source.COUNTERS,
                    "it runs with -XX:-UsePerfData, or it has no file of them and its memory is closed");
        }
        if (!control.readsMemory()) {
            closed.put(
                    Source.MEMORY,
                    connection.permits().look().readMemory()
                            ? "that takes root with CAP_SYS_PTRACE and CAP_DAC_OVERRIDE"
                            : "--no-read-memory was given");
        }
        control.attachClosed().ifPresent(reason -> closed.put(Source.ATTACH, reason));
        boolean running = orElse(connection::agentRuns, false);
        connection.obstacleToJmx().ifPresent(problem -> closed.put(Source.JMX, String.valueOf(problem.getMessage())));
        if (!running && closed.containsKey(Source.ATTACH)) {
            closed.putIfAbsent(Source.JMX, "its agent is started by attaching");
        }
        // A build of HotSpot for Linux has them all, so that is the answer while nobody can be asked.
        Set<Feature> built = EnumSet.allOf(Feature.class);
        if (control.major() != 8) {
            built.remove(Feature.BOOT_CLASS_PATH);
        }
        if (counters.string("java.property.java.vm.info").startsWith("interpreted")) {
            built.remove(Feature.COMPILATION_TIME);
        }
        Set<Feature> features = orElse(
                () -> connection
                        .runningBeans()
                        .map(beans -> new RuntimeBeans(beans).features())
                        .orElse(built),
                built);
        return new Support(features, closed, running);
    }

    /** If the JVM is hung or stopped, this returns whatever can be read without its help. */
    public VmInfo info() {
        Control control = connection.control();
        PerfData data = control.counters();
        Optional<List<String>> arguments =
                control.argumentsInMemory().or(() -> orElse(() -> control.argumentsFromText(data), Optional.empty()));
        Map<String, String> properties = data.numbers().isEmpty() ? orElse(control::properties, Map.of()) : Map.of();
        Function<String, @Nullable String> property =
                name -> data.strings().getOrDefault("java.property." + name, properties.get(name));
        Map<Counter, Long> counters = new EnumMap<>(Counter.class);
        Arrays.stream(Counter.values())
                .filter(counter -> !needsAnswer(counter, data))
                .forEach(counter -> put(counters, counter, data));
        // One failure is enough: each further try would wait as long again.
        orElse(
                () -> {
                    Arrays.stream(Counter.values())
                            .filter(counter -> needsAnswer(counter, data))
                            .forEach(counter -> put(counters, counter, data));
                    return true;
                },
                false);
        return new VmInfo(
                connection.process().pid(),
                connection.identity().name(),
                control.version() == null ? property.apply("java.version") : control.version(),
                property.apply("java.vm.name"),
                property.apply("java.vm.version"),
                property.apply("java.vm.vendor"),
                control.collector(),
                arguments
                        .map(all -> connection.permits().secrets()
                                ? all
                                : all.stream().map(Secrets::text).toList())
                        .orElse(null),
                counters);
    }

    private <T> T orElse(Supplier<T> question, T otherwise) {
        try {
            return question.get();
        } catch (Problem problem) {
            if (!connection.process().alive()) {
                throw problem;
            }
            connection.note("Some of this is missing: " + problem.getMessage() + ".");
            return otherwise;
        }
    }

    private void put(Map<Counter, Long> counters, Counter counter, PerfData data) {
        boolean tooDear = onlyInBeans(counter) && connection.runningBeans().isEmpty();
        Long value = tooDear ? null : value(counter, () -> data);
        if (value != null) {
            counters.put(counter, value);
        }
    }

    /** Under Shenandoah and CMS the counters count phases, which no bean does. */
    private boolean onlyInBeans(Counter counter) {
        return switch (counter) {
            case THREADS_ALLOCATED_BYTES -> true;
            case GC_COUNT, GC_TIME ->
                CounterValues.countPhases(connection.control().collector());
            default -> false;
        };
    }

    private boolean needsAnswer(Counter counter, PerfData data) {
        return switch (counter) {
            case FLAGS -> true;
            case PROCESS_ID, PHYSICAL_MEMORY, THREADS_INTERNAL -> false;
            default -> data.numbers().isEmpty() || onlyInBeans(counter);
        };
    }

    public OptionalLong counter(Counter counter) {
        Long value = value(counter, () -> connection.control().counters());
        return value == null ? OptionalLong.empty() : OptionalLong.of(value);
    }

    private @Nullable Long value(Counter counter, Supplier<PerfData> counters) {
        Proc process = connection.process();
        return switch (counter) {
            case PROCESS_ID -> process.ownPid();
            case PHYSICAL_MEMORY -> physicalMemory();
            case FLAGS ->
                connection.control().attachClosed().isPresent()
                        ? null
                        : Long.valueOf(connection.control().flags().size());
            case THREADS_INTERNAL ->
                process.threadNames().values().stream()
                        .filter(name -> ThreadKinds.internal(ThreadKinds.of(name, ThreadKind.JAVA)))
                        .count();
            default -> counted(counter, counters.get());
        };
    }

    private @Nullable Long counted(Counter counter, PerfData data) {
        if (!data.numbers().isEmpty() && !onlyInBeans(counter)) {
            return new CounterValues(data, connection.control().major()).of(counter);
        }
        return RuntimeBeans.has(counter) && connection.jmxInReach()
                ? new RuntimeBeans(connection.beans()).counter(counter)
                : null;
    }

    private @Nullable Long physicalMemory() {
        Long machine = Fields.parse(Proc.text(Path.of("/proc/meminfo"))).number("MemTotal");
        Long limit = connection.cgroup().map(Cgroup::limit).orElse(null);
        return machine != null && limit != null && limit < machine ? limit : machine;
    }

    public Map<String, String> properties() {
        Map<String, String> properties = new TreeMap<>(connection.control().properties());
        if (!connection.permits().secrets()) {
            properties.replaceAll(Secrets::value);
        }
        return Collections.unmodifiableMap(properties);
    }
}
