package dev.tidemark.cli.result;

import dev.tidemark.Deadlock;
import dev.tidemark.VmThread;
import dev.tidemark.cli.common.Figures;
import dev.tidemark.cli.common.Ids;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.common.Table;
import dev.tidemark.cli.json.Json;
import dev.tidemark.internal.base.Sizes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** {@code vm threads} and {@code vm deadlocks}. */
public final class ThreadsOutput {
    private static final int DEADLOCK_FRAMES = 8;
    private static final int NAMES_SHOWN = 10;

    private ThreadsOutput() {}

    /** The threads may have one frame more than {@code depth}, which shows that the stack goes on. */
    public static Result threads(List<VmThread> threads, int depth) {
        return new Result(
                style -> text(threads, depth, style),
                json -> json.putAll("threads", threads, thread -> json(thread, depth)));
    }

    private static List<String> text(List<VmThread> threads, int depth, Style style) {
        Map<Thread.State, Long> states = new TreeMap<>();
        threads.stream()
                .map(VmThread::state)
                .filter(Objects::nonNull)
                .forEach(state -> states.merge(state, 1L, Long::sum));
        long java = states.values().stream().mapToLong(Long::longValue).sum();
        List<String> lines = new ArrayList<>();
        lines.add(Sizes.count(java, "Java thread") + (java == 0 ? "" : ": ")
                + states.entrySet().stream()
                        .map(each -> Sizes.count(each.getValue()) + " " + each.getKey())
                        .collect(Collectors.joining(", "))
                + "; " + Sizes.count(threads.size() - java, "other"));
        threads.stream()
                .map(VmThread::contention)
                .filter(Objects::nonNull)
                .map(VmThread.Contention::since)
                .filter(Objects::nonNull)
                .findFirst()
                .ifPresent(
                        since -> lines.add("Contention is counted from the reset at " + Figures.moment(since) + "."));
        Table others = new Table(style, "rrrll");
        others.add(Style.BOLD, "TID", "USER", "SYSTEM", "KIND", "THREAD");
        for (VmThread thread : threads) {
            if (thread.state() == null) {
                others.add(
                        "",
                        String.valueOf(thread.tid()),
                        Figures.time(thread.userTime()),
                        Figures.time(thread.systemTime()),
                        Ids.of(thread.kind()),
                        thread.name());
            } else {
                lines.addAll(List.of("", heading(thread, style), "  " + figures(thread)));
                lines.addAll(stack(thread, depth, style));
            }
        }
        if (threads.size() > java) {
            lines.add("");
            lines.addAll(others.lines());
        }
        return lines;
    }

    private static String heading(VmThread thread, Style style) {
        return style.paint(Style.BOLD, quoted(thread.name())) + "  id " + thread.id()
                + (thread.tid() == null ? "" : "  tid " + thread.tid()) + "  "
                + style.paint(thread.state() == Thread.State.BLOCKED ? Style.RED : "", String.valueOf(thread.state()))
                + (thread.inNative() ? " in native code" : "");
    }

    private static String figures(VmThread thread) {
        List<String> parts = new ArrayList<>();
        if (thread.userTime() != null) {
            parts.add("CPU " + Figures.time(thread.userTime()) + " user, " + Figures.time(thread.systemTime())
                    + " system");
        }
        if (thread.allocated() != null) {
            parts.add("allocated " + Sizes.of(thread.allocated()));
        }
        VmThread.Contention contention = thread.contention();
        if (contention != null) {
            parts.add("blocked " + times(contention.blocked(), contention.blockedTime()) + ", waited "
                    + times(contention.waited(), contention.waitedTime()));
        }
        return String.join("; ", parts);
    }

    private static String times(long count, @Nullable Duration time) {
        return Sizes.count(count, "time") + (time == null ? "" : " for " + Figures.time(time));
    }

    /** A monitor stands under the frame that took it, and any other lock above the stack. */
    private static List<String> stack(VmThread thread, int depth, Style style) {
        List<String> lines = new ArrayList<>();
        int shown = Math.min(depth, thread.stack().size());
        if (thread.awaited() != null) {
            lines.add("  " + style.paint(Style.YELLOW, waits(thread)));
        }
        thread.held().stream()
                .filter(lock -> lock.depth() == null || lock.depth() >= shown)
                .forEach(lock -> lines.add("  " + holds(lock, style)));
        for (int i = 0; i < shown; i++) {
            lines.add("    at " + Style.plain(thread.stack().get(i).toString()));
            for (VmThread.Lock lock : thread.held()) {
                if (lock.depth() != null && lock.depth() == i) {
                    lines.add("      " + holds(lock, style));
                }
            }
        }
        if (shown > 0 && thread.stack().size() > shown) {
            lines.add("    ...");
        }
        return lines;
    }

    private static String holds(VmThread.Lock lock, Style style) {
        return style.paint(Style.CYAN, "holds " + Style.plain(lock.name()));
    }

    private static String waits(VmThread thread) {
        return "waits for " + Style.plain(awaited(thread))
                + (thread.ownerName() == null ? "" : ", held by " + quoted(thread.ownerName()));
    }

    private static String awaited(VmThread thread) {
        return thread.awaited() == null ? "" : thread.awaited().name();
    }

    private static String quoted(String name) {
        return "\"" + Style.plain(name) + "\"";
    }

    private static Json json(VmThread thread, int depth) {
        VmThread.Contention contention = thread.contention();
        Json json = new Json()
                .put("name", thread.name())
                .put("kind", thread.kind())
                .put("id", thread.id())
                .put("tid", thread.tid())
                .put("userTime", Json.millis(thread.userTime()))
                .put("systemTime", Json.millis(thread.systemTime()))
                .put("allocated", thread.allocated());
        return thread.state() == null || contention == null
                ? json
                : json.put("state", thread.state().name())
                        .put("inNative", thread.inNative())
                        .put("blocked", contention.blocked())
                        .put("blockedTime", Json.millis(contention.blockedTime()))
                        .put("waited", contention.waited())
                        .put("waitedTime", Json.millis(contention.waitedTime()))
                        .put("since", contention.since())
                        .put("waitsFor", thread.awaited() == null ? null : awaited(thread))
                        .put("heldBy", thread.ownerName())
                        .put("heldById", thread.ownerId())
                        .putAll(
                                "holds",
                                thread.held(),
                                lock -> new Json().put("lock", lock.name()).put("depth", lock.depth()))
                        .put(
                                "frames",
                                thread.stack().stream()
                                        .limit(depth)
                                        .map(StackTraceElement::toString)
                                        .toList());
    }

    public static Result deadlocks(List<Deadlock> deadlocks) {
        Function<List<VmThread>, List<Json>> each = threads ->
                threads.stream().map(thread -> json(thread, Integer.MAX_VALUE)).toList();
        return new Result(
                style -> deadlocks(deadlocks, style),
                json -> json.put(
                                "deadlocks",
                                deadlocks.stream()
                                        .map(Deadlock::cycle)
                                        .map(each)
                                        .toList())
                        .put(
                                "behind",
                                deadlocks.stream()
                                        .map(Deadlock::behind)
                                        .map(each)
                                        .toList()));
    }

    private static List<String> deadlocks(List<Deadlock> deadlocks, Style style) {
        if (deadlocks.isEmpty()) {
            return List.of("No deadlock among monitors and ownable synchronizers.");
        }
        List<String> lines = new ArrayList<>();
        for (Deadlock deadlock : deadlocks) {
            List<VmThread> cycle = deadlock.cycle();
            lines.add(style.paint(Style.RED, "DEADLOCK") + "  "
                    + Stream.concat(cycle.stream(), cycle.stream().limit(1))
                            .map(thread -> quoted(thread.name()))
                            .collect(Collectors.joining(" -> ")));
            for (VmThread thread : cycle) {
                lines.add("  " + heading(thread, style));
                stack(thread, framesToUserCode(thread), style).forEach(line -> lines.add("  " + line));
            }
            if (!deadlock.behind().isEmpty()) {
                lines.addAll(style.wrap(
                        "  Stuck behind it: ",
                        deadlock.behind().stream()
                                        .limit(NAMES_SHOWN)
                                        .map(thread -> quoted(thread.name()))
                                        .collect(Collectors.joining(", "))
                                + (deadlock.behind().size() > NAMES_SHOWN
                                        ? " and "
                                                + Sizes.count(deadlock.behind().size() - NAMES_SHOWN) + " more"
                                        : "")));
            }
            lines.add("");
        }
        lines.addAll(
                style.wrap(
                        "Fix: ",
                        "take these locks in the same order everywhere. Only a restart frees a thread that is blocked on a monitor."));
        return lines;
    }

    /** A parked thread has several frames of the JDK's on top. */
    private static int framesToUserCode(VmThread thread) {
        return DEADLOCK_FRAMES
                + (int) thread.stack().stream()
                        .takeWhile(frame -> frame.getClassName().matches("(java|jdk|sun)\\..*"))
                        .count();
    }
}
