package dev.tidemark.internal.sources.imports;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Container;
import dev.tidemark.internal.linux.Fields;
import dev.tidemark.internal.linux.MemoryStat;
import dev.tidemark.internal.linux.OomKill;
import dev.tidemark.internal.linux.ProcessGroup;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntToLongFunction;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the kernel's reports of OOM kills out of {@code dmesg}, the journal or syslog, of Linux 2.6 and later. Any lines may be missing. */
public final class KernelLog {
    private static final int MAX_LINE = 8_000;
    private static final int MAX_KILLS = 10_000;
    private static final int MAX_TASKS = 100_000;
    private static final long UNLIMITED = 1L << 50;
    private static final String INVOKED = " invoked oom-killer";

    private static final Pattern KILLED = Pattern.compile(
            "(?:Kill(?:ed)?|oom_reaper: reaped) process (\\d{1,9})(?:, UID \\d+,)? \\((.{1,64}?)\\)(?=[ ,]|$)");
    private static final Pattern SIZES = Pattern.compile(
            "total-vm:(\\d{1,12})kB, anon-rss:(\\d{1,12})kB(?:, file-rss:(\\d{1,12})kB)?(?:, shmem-rss:(\\d{1,12})kB)?");
    private static final Pattern CHOSEN = Pattern.compile("task_memcg=([^,]{0,4096}),task=(.{1,64}?),pid= *(\\d{1,9})");
    private static final Pattern FULL_CGROUP = Pattern.compile("oom_memcg=([^,]{0,4096}),task_memcg=([^,]{0,4096})");
    private static final Pattern OLD_CGROUPS =
            Pattern.compile("Task in (\\S{1,4096}) killed as a result of limit of (\\S{1,4096})");
    private static final Pattern USAGE =
            Pattern.compile("\\b(memory|memory\\+swap|swap|kmem): usage (\\d{1,12})kB, limit (\\d{1,19})kB");

    /** Syslog writes the line breaks within a message as {@code #012}. */
    private static final Pattern FIGURE =
            Pattern.compile("(?:\\b|(?<=#012))([a-z][a-z_]{1,40}) (\\d{1,15})(?=\\s*+(?:$|#012))");

    private static final Pattern OLD_FIGURE = Pattern.compile(" ([a-z_]{2,40}):(\\d{1,12})KB");
    private static final Pattern TASK =
            Pattern.compile("\\[ *+(\\d{1,9})]((?:\\s++-?\\d{1,15}+(?=\\s)){7,14}+)\\s++(.{1,64})");
    private static final Pattern CLOCK = Pattern.compile(
            "\\d{4}-\\d\\d-\\d\\d[T ]\\d\\d:\\d\\d:\\d\\d|\\p{L}{3} +\\d{1,2} \\d\\d:\\d\\d:\\d\\d(?: 2\\d{3}\\b)?");
    private static final Pattern UPTIME = Pattern.compile("\\[ *+(\\d{1,10})[.,]\\d{6}]");

    /** Sizes are in pages. */
    private record Task(long pid, String name, long virtual, long resident) {}

    private record Victim(
            String time,
            long pid,
            String name,
            long virtual,
            @Nullable Long anonymous,
            long files,
            long shared) {}

    private final Map<String, Long> figures = new HashMap<>();
    private final Map<String, Long> usages = new HashMap<>();
    private final List<Task> tasks = new ArrayList<>();
    private final List<Victim> victims = new ArrayList<>();
    private OomKill.Scope scope = OomKill.Scope.UNKNOWN;
    private String cgroup = "";
    private @Nullable Long limit;
    private boolean inFigures;
    private boolean wholeGroup;
    private boolean awaitsVictim;

    private KernelLog() {}

    /** In the order of the log. */
    public static List<OomKill> kills(String text) {
        List<OomKill> kills = new ArrayList<>();
        if (Stream.of("ill process ", "illed process ", "oom-kill:", "oom_reaper: ")
                .noneMatch(text::contains)) {
            return kills;
        }
        KernelLog report = new KernelLog();
        for (Iterator<String> lines = oldestFirst(text)
                        .filter(line -> line.length() <= MAX_LINE)
                        .iterator();
                lines.hasNext(); ) {
            String line = lines.next().stripTrailing();
            if (report.endsBefore(line)) {
                report.kill()
                        .filter(kill ->
                                kills.isEmpty() || kills.get(kills.size() - 1).pid() != kill.pid())
                        .ifPresent(kills::add);
                report = new KernelLog();
            }
            report.take(line);
            if (kills.size() > MAX_KILLS) {
                throw new Problem("a log has over " + Sizes.count(MAX_KILLS) + " OOM kills", "give its last part");
            }
        }
        report.kill()
                .filter(kill -> kills.isEmpty() || kills.get(kills.size() - 1).pid() != kill.pid())
                .ifPresent(kills::add);
        return kills;
    }

    /** Under {@code journalctl -r} each report comes end first, though the lines of one message keep their order. */
    private static Stream<String> oldestFirst(String text) {
        int killed = text.indexOf("Killed process ");
        if (killed < 0
                || text.indexOf(INVOKED) < killed
                || text.lastIndexOf(INVOKED) < text.lastIndexOf("Killed process ")) {
            return text.lines();
        }
        List<String> messages = Arrays.asList(text.split("\n(?![ \t])"));
        Collections.reverse(messages);
        return messages.stream().flatMap(String::lines);
    }

    private boolean endsBefore(String line) {
        if (line.contains(INVOKED)) {
            return true;
        } else if (victims.isEmpty()) {
            return false;
        } else if (line.contains("memory: usage ") || line.contains("oom-kill:") || line.contains("Task in ")) {
            return true;
        }
        return !wholeGroup
                && !awaitsVictim
                && victim(line)
                        .filter(next -> victims.stream().noneMatch(known -> isSame(known, next)))
                        .isPresent();
    }

    /** When a whole group is killed, a thread of a process that is dying already can get a line of its own. */
    private static boolean isSame(Victim one, Victim other) {
        return one.pid() == other.pid()
                || (one.virtual() != 0
                        && one.virtual() == other.virtual()
                        && !one.name().equals(other.name()));
    }

    /** Other programs log that they have killed a process too. */
    private Optional<Victim> victim(String line) {
        if (!line.contains(" process ")
                || !(awaitsVictim
                        || Stream.of("total-vm:", "ut of memory", "oom_reaper: ", "kernel: ")
                                .anyMatch(line::contains))) {
            return Optional.empty();
        }
        MatchResult sizes = line.contains("total-vm:") ? Texts.find(SIZES, line).orElse(null) : null;
        IntToLongFunction size =
                group -> sizes == null || sizes.group(group) == null ? 0 : KIB * Long.parseLong(sizes.group(group));
        return Texts.find(KILLED, line)
                .map(killed -> new Victim(
                        time(line),
                        Long.parseLong(killed.group(1)),
                        killed.group(2),
                        size.applyAsLong(1),
                        sizes == null ? null : size.applyAsLong(2),
                        size.applyAsLong(3),
                        size.applyAsLong(4)));
    }

    private static String time(String line) {
        return Texts.find(CLOCK, line)
                .map(MatchResult::group)
                .or(() -> Texts.group(UPTIME, line)
                        .map(seconds -> Sizes.count(Long.parseLong(seconds)) + " s after boot"))
                .orElse("");
    }

    private void take(String line) {
        wholeGroup |= line.contains("memory.oom.group set");
        if (line.contains("usage ")) {
            Texts.find(USAGE, line).ifPresent(this::usage);
        }
        readFigures(line);
        readScope(line);
        if (line.contains("]") && victims.isEmpty() && tasks.size() < MAX_TASKS) {
            Texts.find(TASK, line).ifPresent(this::task);
        }
        if (line.contains("task_memcg=")) {
            Texts.find(CHOSEN, line)
                    .ifPresent(chosen -> victims.add(
                            new Victim(time(line), Long.parseLong(chosen.group(3)), chosen.group(2), 0, null, 0, 0)));
        }
        victim(line).filter(next -> victims.size() < MAX_KILLS).ifPresent(next -> {
            awaitsVictim = line.contains("or sacrifice child") || line.contains("or a child");
            victims.removeIf(
                    known -> known.pid() == next.pid() && known.anonymous() == null && next.anonymous() != null);
            if (victims.stream().noneMatch(known -> isSame(known, next))) {
                victims.add(next);
            }
        });
    }

    private void usage(MatchResult usage) {
        usages.put(usage.group(1), KIB * Long.parseLong(usage.group(2)));
        if (usage.group(1).equals("memory")) {
            limit = usage.group(3).length() > 12 || KIB * Long.parseLong(usage.group(3)) >= UNLIMITED
                    ? null
                    : KIB * Long.parseLong(usage.group(3));
            scope = scope == OomKill.Scope.UNKNOWN ? OomKill.Scope.CONTAINER : scope;
        }
    }

    /** Before Linux 5.3 each cgroup below the full one has a line of its own. */
    private void readFigures(String line) {
        boolean starts = line.contains("Memory cgroup stats for ");
        inFigures = starts
                || (inFigures && !line.contains("Tasks state") && !line.contains("total_vm") && victims.isEmpty());
        if (starts) {
            OLD_FIGURE
                    .matcher(line)
                    .results()
                    .forEach(
                            figure -> figures.merge(figure.group(1), KIB * Long.parseLong(figure.group(2)), Long::sum));
        }
        if (inFigures && figures.size() < MAX_KILLS) {
            FIGURE.matcher(line)
                    .results()
                    .forEach(figure -> figures.putIfAbsent(figure.group(1), Long.parseLong(figure.group(2))));
        }
    }

    private void readScope(String line) {
        if (line.contains("oom_memcg=")) {
            Texts.find(FULL_CGROUP, line).ifPresent(cgroups -> cgroups(cgroups.group(1), cgroups.group(2)));
        } else if (line.contains("Task in ")) {
            Texts.find(OLD_CGROUPS, line).ifPresent(cgroups -> cgroups(cgroups.group(2), cgroups.group(1)));
        } else if (line.contains("Memory cgroup out of memory")) {
            scope = scope == OomKill.Scope.UNKNOWN ? OomKill.Scope.CONTAINER : scope;
        } else if (line.contains("global_oom")
                || line.contains("Out of memory: ")
                || line.contains("Out of memory (oom_kill_allocating_task)")) {
            scope = scope == OomKill.Scope.UNKNOWN ? OomKill.Scope.MACHINE : scope;
        }
    }

    private void cgroups(String full, String own) {
        cgroup = full;
        scope = full.equals(own) ? OomKill.Scope.CONTAINER : OomKill.Scope.PARENT;
    }

    /** From Linux 6.9 the resident pages are followed by their three kinds, of which files are the second. */
    private void task(MatchResult task) {
        long[] numbers = Stream.of(task.group(2).strip().split("\\s+"))
                .mapToLong(Long::parseLong)
                .toArray();
        long resident = numbers.length >= 10 ? numbers[4] + numbers[6] : numbers[3];
        tasks.add(new Task(
                Long.parseLong(task.group(1)),
                task.group(3),
                numbers[2],
                Math.max(0, Math.min(UNLIMITED >> 16, resident))));
    }

    private Optional<OomKill> kill() {
        // An old kernel names the process that it chose, and may then kill a child of that one.
        List<Victim> killed = victims.stream().anyMatch(victim -> victim.anonymous() != null)
                ? victims.stream().filter(victim -> victim.anonymous() != null).toList()
                : victims;
        return killed.stream()
                .filter(victim -> victim.name().equals("java"))
                .findFirst()
                .or(() -> killed.stream().findFirst())
                .map(this::kill);
    }

    private OomKill kill(Victim victim) {
        long page = tasks.stream()
                .filter(task -> task.pid() == victim.pid() && task.virtual() > 0 && victim.virtual() > 0)
                .mapToLong(task -> Long.highestOneBit(victim.virtual() / task.virtual() * 3 / 2))
                .filter(size -> size >= 4 * KIB && size <= 64 * KIB)
                .findFirst()
                .orElse(4 * KIB);
        List<ProcessGroup> others = ProcessGroup.byName(tasks.stream()
                .filter(task -> task.pid() != victim.pid())
                .sorted(Comparator.comparingLong(task -> -task.resident()))
                .map(task -> new ProcessGroup(Names.pattern(task.name()), 1, page * task.resident()))
                .toList());
        Long anonymous = victim.anonymous();
        Long rss = anonymous != null
                ? Long.valueOf(anonymous + victim.files() + victim.shared())
                : tasks.stream()
                        .filter(task -> task.pid() == victim.pid())
                        .map(task -> page * task.resident())
                        .findFirst()
                        .orElse(null);
        Container container = cgroup().map(group -> new Container(
                        group,
                        group.shares(
                                anonymous != null ? anonymous : Objects.requireNonNullElse(rss, 0L),
                                victim.shared(),
                                0),
                        others))
                .orElse(null);
        return new OomKill(
                victim.time(),
                victim.pid(),
                victim.name(),
                rss,
                anonymous,
                scope,
                cgroup,
                wholeGroup,
                limit,
                container,
                others);
    }

    /** Under cgroup v1, Linux 5.3 to 6.4 print the keys of version 2. */
    private Optional<Cgroup> cgroup() {
        Fields stat = new Fields(figures.entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, figure -> List.of(figure.getValue().toString()))));
        Long usage = usages.get("memory");
        Long together = usages.get("memory+swap");
        long swap = together != null && usage != null ? Math.max(0, together - usage) : usages.getOrDefault("swap", 0L);
        int keys = MemoryStat.version(stat);
        return keys == 0
                ? Optional.empty()
                : Optional.of(Cgroup.of(
                        keys == 1 || usages.containsKey("kmem") ? 1 : 2,
                        limit,
                        keys == 2
                                ? MemoryStat.ofVersion2(stat, usage)
                                : MemoryStat.ofVersion1(stat, usage, usages.get("kmem"), 0),
                        swap == 0 ? null : new Cgroup.Swap(swap, 0)));
    }
}
