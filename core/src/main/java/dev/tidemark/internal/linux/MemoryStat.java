package dev.tidemark.internal.linux;

import java.util.Objects;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a cgroup's {@code memory.stat}, of either version. The kernel's OOM report has the same keys. */
public final class MemoryStat {
    private MemoryStat() {}

    /** Returns 1 or 2, or 0 if these are not a cgroup's figures. */
    public static int version(Fields stat) {
        if (stat.number("anon") != null && stat.number("file") != null) {
            return 2;
        }
        return Stream.of("", "total_")
                        .anyMatch(
                                prefix -> stat.number(prefix + "rss") != null && stat.number(prefix + "cache") != null)
                ? 1
                : 0;
    }

    /** With no {@code usage}, it is the sum of the parts. */
    public static Cgroup.Charges ofVersion2(Fields stat, @Nullable Long usage) {
        long shared = stat.number("shmem", 0);
        long kernelCache = stat.number("slab_reclaimable", 0);
        // "kernel" came with Linux 5.18, and leaves out socket buffers.
        long kernel = stat.number("sock", 0)
                + stat.number(
                        "kernel",
                        stat.number("slab", kernelCache)
                                + stat.number("kernel_stack", 0)
                                + stat.number("pagetables", 0)
                                + stat.number("percpu", 0));
        return new Cgroup.Charges(
                Objects.requireNonNullElse(usage, stat.number("anon", 0) + stat.number("file", 0) + kernel),
                stat.number("anon", 0),
                shared,
                Math.max(0, stat.number("file", 0) - shared),
                stat.number("active_file", 0),
                stat.number("inactive_file", 0),
                kernel,
                kernelCache);
    }

    /** Version 1 has the kernel's memory in another file, and does not say how much of that is cache. */
    public static Cgroup.Charges ofVersion1(
            Fields stat, @Nullable Long usage, @Nullable Long kernel, long kernelCache) {
        ToLongFunction<String> total = key -> stat.number("total_" + key, stat.number(key, 0));
        long cache = total.applyAsLong("cache");
        long active = total.applyAsLong("active_file");
        long inactive = total.applyAsLong("inactive_file");
        // Before Linux 4.12, tmpfs is the part of the cache that is on neither list of files.
        long shared = stat.number(
                "total_shmem",
                stat.number(
                        "shmem",
                        stat.values().keySet().stream().anyMatch(key -> key.endsWith("inactive_file"))
                                ? Math.max(0, cache - active - inactive)
                                : 0));
        return new Cgroup.Charges(
                Objects.requireNonNullElse(
                        usage, total.applyAsLong("rss") + cache + Objects.requireNonNullElse(kernel, 0L)),
                total.applyAsLong("rss"),
                shared,
                Math.max(0, cache - shared),
                active,
                inactive,
                kernel,
                kernelCache);
    }
}
