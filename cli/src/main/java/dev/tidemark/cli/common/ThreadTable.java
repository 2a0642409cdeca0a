package dev.tidemark.cli.common;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.CpuLoad.ThreadLoad;
import dev.tidemark.ThreadKind;
import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.base.Sizes;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The threads of {@code top}, in an order, one by one or grouped by the pattern of their names. */
public record ThreadTable(Order order, boolean grouped) {
    private static final int WIDE = 105;

    /** What the threads are sorted by. */
    public enum Order {
        CPU,
        ALLOCATION,
        TIME,
        NAME
    }

    /** A thread, or the sum of a group of {@code count}, which has no tid. */
    public record ThreadLine(ThreadLoad load, int count) {}

    public List<ThreadLine> lines(List<ThreadLoad> threads) {
        Stream<ThreadLine> lines = threads.stream().map(thread -> new ThreadLine(thread, 1));
        if (grouped) {
            Map<String, ThreadLine> groups = new HashMap<>();
            ThreadLine none = new ThreadLine(new ThreadLoad("", 0, ThreadKind.JAVA, 0, 0, null, null, null, null), 0);
            for (ThreadLoad thread : threads) {
                String pattern = Names.pattern(thread.name());
                groups.compute(
                        thread.kind() + pattern, (key, group) -> plus(group == null ? none : group, pattern, thread));
            }
            lines = groups.values().stream();
        }
        return lines.sorted(Comparator.comparing(ThreadLine::load, comparator()))
                .toList();
    }

    /** Ties are broken so that threads whose figures look the same do not change places from one second to the next. */
    private Comparator<ThreadLoad> comparator() {
        Comparator<ThreadLoad> byTime = Comparator.comparingLong(thread ->
                -Objects.requireNonNullElse(time(thread), Duration.ZERO).toMillis());
        Comparator<ThreadLoad> first =
                switch (order) {
                    case CPU ->
                        Comparator.<ThreadLoad>comparingLong(thread -> -Math.round(thread.cores() * 1000))
                                .thenComparing(byTime);
                    case ALLOCATION ->
                        Comparator.<ThreadLoad>comparingLong(
                                        thread -> -Objects.requireNonNullElse(thread.allocationRate(), -1L))
                                .thenComparingLong(thread -> -Objects.requireNonNullElse(thread.allocated(), -1L));
                    case TIME -> byTime;
                    case NAME -> Comparator.comparing(ThreadLoad::name, String.CASE_INSENSITIVE_ORDER);
                };
        return first.thenComparingInt(ThreadLoad::tid).thenComparing(ThreadLoad::name);
    }

    private static ThreadLine plus(ThreadLine group, String pattern, ThreadLoad thread) {
        ThreadLoad sum = group.load();
        return new ThreadLine(
                new ThreadLoad(
                        pattern,
                        0,
                        thread.kind(),
                        sum.user() + thread.user(),
                        sum.system() + thread.system(),
                        plus(sum.userTime(), thread.userTime(), Duration::plus),
                        plus(sum.systemTime(), thread.systemTime(), Duration::plus),
                        plus(sum.allocated(), thread.allocated(), Long::sum),
                        plus(sum.allocationRate(), thread.allocationRate(), Long::sum)),
                group.count() + 1);
    }

    private static <T> @Nullable T plus(@Nullable T first, @Nullable T second, BiFunction<T, T, T> add) {
        return first == null ? second : second == null ? first : add.apply(first, second);
    }

    private static @Nullable Duration time(ThreadLoad thread) {
        return plus(thread.userTime(), thread.systemTime(), Duration::plus);
    }

    public List<String> text(List<ThreadLine> lines, Style style) {
        // A narrow terminal keeps its room for the names, and for the total that the order rests on.
        boolean wide = style.columns() == 0 || style.columns() >= WIDE;
        boolean bytes = wide || order == Order.ALLOCATION;
        boolean time = wide || !bytes;
        Table table = new Table(style, "rrrrrrrll");
        table.add(List.of(
                heading(grouped ? "THREADS" : "    TID", false),
                heading("CORES", order == Order.CPU),
                heading(wide ? "USER" : "", false),
                heading(" SYS", false),
                heading(time ? "CPU TIME" : "", order == Order.TIME),
                heading("ALLOC MiB/s", order == Order.ALLOCATION),
                heading(bytes ? "ALLOC MiB" : "", false),
                heading(wide ? "KIND    " : "", false),
                heading("NAME", order == Order.NAME)));
        for (ThreadLine line : lines) {
            ThreadLoad load = line.load();
            table.add(
                    load.cores() < 0.005 && Objects.requireNonNullElse(load.allocationRate(), 0L) < MIB / 20
                            ? Style.DIM
                            : "",
                    load.kind() == ThreadKind.ENDED
                            ? "-"
                            : grouped ? Sizes.count(line.count()) : String.valueOf(load.tid()),
                    Figures.cores(load.cores()),
                    wide ? Figures.cores(load.user()) : "",
                    Figures.cores(load.system()),
                    time ? Figures.time(time(load)) : "",
                    Figures.mib(load.allocationRate()),
                    bytes ? Figures.mib(load.allocated()) : "",
                    wide ? Ids.of(load.kind()) : "",
                    fitting(load.name(), style, wide));
        }
        return table.lines();
    }

    private static Table.Cell heading(String text, boolean sorted) {
        return new Table.Cell(text, sorted ? Style.INVERSE : Style.BOLD);
    }

    /** A pool's threads differ at the end of their names. */
    private static String fitting(String name, Style style, boolean wide) {
        int room = Math.max(20, style.columns() - (wide ? 76 : 47));
        return style.columns() == 0 || name.length() <= room
                ? name
                : name.substring(0, room - 11) + "..." + name.substring(name.length() - 8);
    }
}
