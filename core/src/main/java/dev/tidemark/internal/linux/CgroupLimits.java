package dev.tidemark.internal.linux;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a memory cgroup and its ancestors, each of which can set a limit, a {@code memory.high} and a limit on swap. */
final class CgroupLimits {
    /** Version 1 writes "no limit" as the largest number of pages. */
    private static final long UNLIMITED = 1L << 60;

    private static final Pattern WAITING = Pattern.compile("^some avg10=(\\d{1,3}\\.\\d+) ");

    private record CgroupLevel(Path folder, Fields stat, Cgroup.Charges charges, long limit) {
        long left() {
            return limit == UNLIMITED ? UNLIMITED : limit - charges.used();
        }
    }

    private final Path proc;
    private final Fields machine;

    CgroupLimits(Path proc) {
        this.proc = proc;
        this.machine = Fields.parse(Proc.text(proc.resolve("meminfo")));
    }

    /** Returns the cgroup's version, 1 or 2, or 0 for a folder that is no memory cgroup. */
    static int version(Path folder) {
        if (Files.isRegularFile(folder.resolve("memory.current"))) {
            return 2;
        }
        return Files.isRegularFile(folder.resolve("memory.usage_in_bytes")) ? 1 : 0;
    }

    Optional<Cgroup> read(Path folder) {
        boolean unified = version(folder) == 2;
        List<CgroupLevel> levels = new ArrayList<>();
        for (Path each = folder.toAbsolutePath(); each != null && version(each) != 0; each = each.getParent()) {
            Long usage = number(each, unified ? "memory.current" : "memory.usage_in_bytes");
            if (usage != null) {
                levels.add(unified ? level2(each, usage) : level1(each, usage));
            }
        }
        return levels.stream()
                .min(Comparator.comparingLong(CgroupLevel::left))
                .map(binding -> unified ? cgroup2(levels, binding) : cgroup1(levels, binding));
    }

    private static CgroupLevel level2(Path folder, long usage) {
        Fields stat = fields(folder, "memory.stat");
        return new CgroupLevel(folder, stat, MemoryStat.ofVersion2(stat, usage), limit(folder, "memory.max"));
    }

    private CgroupLevel level1(Path folder, long usage) {
        Fields stat = fields(folder, "memory.stat");

        Long kernel = number(folder, "memory.kmem.usage_in_bytes");
        Cgroup.Charges charges = MemoryStat.ofVersion1(stat, usage, kernel, kernel == null ? 0 : leastCacheIn(kernel));
        // The inherited limit shows even where the ancestor that sets it is out of sight.
        long limit =
                Math.min(limit(folder, "memory.limit_in_bytes"), stat.number("hierarchical_memory_limit", UNLIMITED));
        return new CgroupLevel(folder, stat, charges, limit);
    }

    /** Version 1 does not divide kernel memory. What exceeds all that the whole machine cannot drop has to be cache. */
    private long leastCacheIn(long kernel) {
        long fixed = Stream.of("SUnreclaim", "KernelStack", "PageTables", "Percpu", "VmallocUsed")
                .mapToLong(name -> machine.number(name, 0))
                .sum();
        return Math.min(Math.max(0, kernel - fixed), machine.number("SReclaimable", 0));
    }

    private Cgroup cgroup2(List<CgroupLevel> levels, CgroupLevel binding) {
        Cgroup.Throttle throttle = levels.stream()
                .flatMap(level -> throttle(level).stream())
                .min(Comparator.comparingLong(each -> each.high() - each.used()))
                .orElse(null);
        long allowed = levels.stream()
                .mapToLong(level -> limit(level.folder(), "memory.swap.max") - swapped(level))
                .min()
                .orElseThrow();
        Matcher waiting = WAITING.matcher(Cgroups.text(levels.get(0).folder(), "memory.pressure"));
        return new Cgroup(
                2,
                binding.limit() == UNLIMITED ? null : binding.limit(),
                binding.charges(),
                number(binding.folder(), "memory.peak"),
                kills(levels.get(0), binding, "memory.events"),
                throttle,
                swap(swapped(binding), allowed, Proc.text(proc.resolve("sys/vm/swappiness"))),
                waiting.find() ? Double.valueOf(waiting.group(1)) : null);
    }

    private Cgroup cgroup1(List<CgroupLevel> levels, CgroupLevel binding) {
        // Its second limit is on memory and swap together.
        long together = levels.stream()
                .mapToLong(level -> Math.min(
                                limit(level.folder(), "memory.memsw.limit_in_bytes"),
                                level.stat().number("hierarchical_memsw_limit", UNLIMITED))
                        - level.charges().used()
                        - level.stat().number("total_swap", 0))
                .min()
                .orElseThrow();
        return new Cgroup(
                1,
                binding.limit() == UNLIMITED ? null : binding.limit(),
                binding.charges(),
                number(binding.folder(), "memory.max_usage_in_bytes"),
                kills(levels.get(0), binding, "memory.oom_control"),
                null,
                swap(
                        binding.stat().number("total_swap", 0),
                        binding.limit() == UNLIMITED ? UNLIMITED : together - Math.max(0, binding.left()),
                        Cgroups.text(levels.get(0).folder(), "memory.swappiness")),
                null);
    }

    private static Optional<Cgroup.Throttle> throttle(CgroupLevel level) {
        return Optional.ofNullable(number(level.folder(), "memory.high"))
                .map(high -> new Cgroup.Throttle(
                        high,
                        level.charges().used(),
                        fields(level.folder(), "memory.events").number("high")));
    }

    private static long swapped(CgroupLevel level) {
        return Objects.requireNonNullElse(number(level.folder(), "memory.swap.current"), 0L);
    }

    private Cgroup.@Nullable Swap swap(long used, long allowed, String swappiness) {
        // A container can be shown a meminfo with no swap, though it uses some.
        boolean hidden = used > 0 && machine.number("SwapTotal", 0) == 0 && allowed < UNLIMITED / 2;
        long free = hidden ? allowed : machine.number("SwapFree", 0);
        // With a swappiness of 0 the kernel kills at a cgroup's limit, and does not swap.
        long left = swappiness.strip().equals("0") ? 0 : Math.max(0, Math.min(allowed, free));
        return used == 0 && left == 0 ? null : new Cgroup.Swap(used, left);
    }

    /** Version 1 counts a kill only in the cgroup of the process that was killed. */
    private static @Nullable Long kills(CgroupLevel own, CgroupLevel binding, String file) {
        return Stream.of(own, binding)
                .flatMap(level -> Stream.ofNullable(fields(level.folder(), file).number("oom_kill")))
                .max(Comparator.naturalOrder())
                .orElse(null);
    }

    private static long limit(Path folder, String name) {
        return Math.min(UNLIMITED, Objects.requireNonNullElse(number(folder, name), UNLIMITED));
    }

    private static @Nullable Long number(Path folder, String name) {
        return Fields.count(Cgroups.text(folder, name));
    }

    private static Fields fields(Path folder, String name) {
        return Fields.parse(Cgroups.text(folder, name));
    }
}
