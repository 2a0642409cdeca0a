package dev.tidemark.internal.findings;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Finding;
import dev.tidemark.internal.diagnosis.Verdict;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.sources.live.Growth;
import dev.tidemark.internal.sources.watch.Watch;
import dev.tidemark.internal.sources.watch.WatchSample;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Growth in threads, classes, mappings and descriptors during a watch. */
final class CountFindings {
    private static final int LEAST_THREADS = 20;
    private static final int LEAST_CLASSES = 200;
    private static final int LEAST_MAPPINGS = 100;
    private static final int LEAST_DESCRIPTORS = 50;

    /** A stack and its guard. */
    private static final int MAPPINGS_PER_THREAD = 2;

    private final Watch watch;

    private CountFindings(Watch watch) {
        this.watch = watch;
    }

    /** One kind of thing that is counted. */
    private record Counted(
            String subject,
            Function<Long, String> amount,
            long bytes,
            List<String> evidence,
            List<String> advice,
            boolean collectable) {}

    /** By the row of the ledger that each is about. */
    static Map<Kind, List<Finding>> byRow(Watch watch) {
        CountFindings counts = new CountFindings(watch);
        return Map.of(
                Kind.THREAD_STACKS, counts.judge(WatchSample::threads, LEAST_THREADS, counts::threads),
                Kind.METASPACE,
                        counts.judge(
                                sample -> Objects.requireNonNullElse(sample.classes(), 0L),
                                LEAST_CLASSES,
                                counts::classes),
                Kind.MAPPED_FILES,
                        counts.judge(
                                sample -> sample.mappings() - MAPPINGS_PER_THREAD * sample.threads(),
                                LEAST_MAPPINGS,
                                counts::mappings));
    }

    static List<Finding> ofDescriptors(Watch watch) {
        CountFindings counts = new CountFindings(watch);
        return counts.judge(WatchSample::descriptors, LEAST_DESCRIPTORS, counts::descriptors);
    }

    private List<Finding> judge(ToLongFunction<WatchSample> figure, long least, Function<Long, Counted> describe) {
        Curve curve = Curve.of(watch.samples(), WatchSample::millis, figure);
        if (LeakFindings.tooShort(watch) || curve.shape(least) != Curve.Shape.STEADY) {
            return List.of();
        }
        long lasting = CollectedFigure.survivors(watch, figure, curve.growth());
        Counted counted = describe.apply(curve.growth());
        if (lasting < least) {
            String summary = counted.amount().apply(curve.growth()) + " built up in " + Sizes.span(watch.span())
                    + ", and a collection freed them. This is not a leak, but it builds up again.";
            return List.of(new Finding(
                    Verdict.AWAITING_GC, counted.subject(), counted.bytes(), summary, List.of(), counted.advice()));
        }
        List<String> evidence = new ArrayList<>(counted.evidence());
        List<String> advice = new ArrayList<>(counted.advice());
        if (watch.lastCollection().isPresent()) {
            evidence.add("They outlived a full collection.");
        } else if (counted.collectable()) {
            CollectedFigure.doubt(watch, evidence, advice);
        }
        Forecast.toLimit(watch, counted.bytes()).ifPresent(evidence::add);
        String summary = "Steady growth: " + counted.amount().apply(lasting) + " in " + Sizes.span(watch.span())
                + (counted.bytes() > 0 ? ", taking " + Sizes.of(counted.bytes()) + "." : ".");
        return List.of(new Finding(Verdict.LEAK, counted.subject(), counted.bytes(), summary, evidence, advice));
    }

    private long grown(Kind kind) {
        return Math.max(
                0,
                watch.latest().ledger().resident(kind) - watch.first().ledger().resident(kind));
    }

    /** The child whose count grew most, with its growth, if that is at least a third of all. */
    private Optional<Row.Child> fastest(List<Row.Child> before, List<Row.Child> after, long growth) {
        return Growth.children(before, after).stream()
                .filter(child -> count(child) >= growth / 3)
                .max(Comparator.comparingInt(CountFindings::count));
    }

    private Optional<Row.Child> fastest(Kind kind, long growth) {
        return fastest(
                watch.first().ledger().children(kind), watch.latest().ledger().children(kind), growth);
    }

    private static int count(Row.Child child) {
        return Objects.requireNonNullElse(child.count(), 0);
    }

    private Counted threads(long growth) {
        Optional<String> name = fastest(Kind.THREAD_STACKS, growth)
                .map(Row.Child::name)
                .filter(found -> !found.equals(Row.Child.OTHERS));
        List<String> evidence =
                new ArrayList<>(List.of("There are " + Sizes.count(watch.end().threads(), "thread") + " now, with "
                        + Sizes.of(watch.latest().ledger().resident(Kind.THREAD_STACKS))
                        + " of resident stack. A pool that is still filling up looks the same."));
        if (name.filter(found -> found.startsWith("pool-*-")).isPresent()) {
            evidence.add(RuntimeFindings.EXECUTORS);
        }
        return new Counted(
                name.orElse("threads"),
                count -> Sizes.count(count, "more thread")
                        + name.map(found -> " named " + found).orElse(""),
                grown(Kind.THREAD_STACKS),
                evidence,
                List.of(RuntimeFindings.shareAnExecutor(watch.latest())),
                false);
    }

    private Counted classes(long growth) {
        List<String> evidence = new ArrayList<>();
        Vm before = watch.first().vm();
        Vm now = watch.latest().vm();
        if (before != null && now != null) {
            evidence.add(
                    Sizes.count(difference(now.loadedClasses(), before.loadedClasses())) + " classes were loaded and "
                            + Sizes.count(difference(now.unloadedClasses(), before.unloadedClasses()))
                            + " unloaded; metaspace is at "
                            + Sizes.of(watch.latest().ledger().resident(Kind.METASPACE)) + ".");
            evidence.add(fastest(loaders(before), loaders(now), Math.min(growth, LEAST_CLASSES) / 4)
                    .map(type -> "There are " + Sizes.count(count(type), "more class loader") + " of type "
                            + type.name() + ".")
                    .orElse("An application that is still starting looks the same."));
        }
        return new Counted(
                "metaspace",
                count -> Sizes.count(count) + " more classes in metaspace",
                grown(Kind.METASPACE),
                evidence,
                RuntimeFindings.FEWER_CLASSES,
                true);
    }

    private static long difference(@Nullable Long now, @Nullable Long before) {
        return now == null || before == null ? 0 : now - before;
    }

    private static List<Row.Child> loaders(Vm vm) {
        return vm.loaders().stream()
                .map(type -> new Row.Child(type.type(), type.count(), type.count()))
                .toList();
    }

    private Counted mappings(long growth) {
        Optional<Row.Child> deleted =
                fastest(watch.first().files().deleted(), watch.latest().files().deleted(), growth);
        Optional<String> name =
                deleted.or(() -> fastest(Kind.MAPPED_FILES, growth)).map(Row.Child::name);
        Long most = watch.latest().files().maxMappings();
        return new Counted(
                name.orElse("mappings"),
                count -> Sizes.count(count, "more mapping")
                        + name.map(found -> " of " + (deleted.isPresent() ? "deleted " : "") + "files like " + found)
                                .orElse(""),
                grown(Kind.MAPPED_FILES),
                against(watch.end().mappings(), growth, most, "vm.max_map_count", "every mmap fails"),
                List.of(
                        name.isPresent()
                                ? RuntimeFindings.UNMAP
                                : "Fix: unmap what is mapped when done with it. A MappedByteBuffer is unmapped only when it is collected; an Arena can be closed."),
                true);
    }

    private Counted descriptors(long growth) {
        Optional<String> name = watch.descriptors().entrySet().stream()
                .filter(pattern -> pattern.getValue() >= growth / 3)
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey);
        return new Counted(
                "file descriptors",
                count -> Sizes.count(count, "more open file descriptor")
                        + name.map(found -> ", like " + found).orElse(""),
                0,
                against(
                        watch.end().descriptors(),
                        growth,
                        watch.maxDescriptors(),
                        "ulimit -n",
                        "every open and accept fails"),
                List.of("Fix: close every stream, channel and socket, with try-with-resources."),
                true);
    }

    private List<String> against(long count, long growth, @Nullable Long most, String limit, String consequence) {
        return most == null
                ? List.of("There are " + Sizes.count(count) + " now.")
                : List.of("There are " + Sizes.count(count) + " of the " + Sizes.count(most) + " that " + limit
                        + " allows. At this rate, " + consequence + " in "
                        + Forecast.until(most - count, growth, watch)
                                .map(Sizes::span)
                                .orElse("time") + ".");
    }
}
