package dev.tidemark.cli.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.json.Json;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.fleet.JvmMetrics;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.runtime.Category;
import dev.tidemark.internal.runtime.HeapCounts;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.vitals.Vitals;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.InfoSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import io.prometheus.metrics.model.snapshots.Unit;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Sightings as Prometheus metrics. Their names and labels are a contract, which {@code docs/serve.md} lists. */
public final class Metrics {
    private static final int MAX_LABEL = 120;
    private static final int MAX_POOLS = 40;

    private final Map<String, GaugeSnapshot.Builder> gauges = new HashMap<>();
    private final Map<String, CounterSnapshot.Builder> counters = new HashMap<>();
    private final InfoSnapshot.Builder info =
            InfoSnapshot.builder().name("tidemark_jvm").help("What a JVM is, and where it runs.");
    private final Set<List<Object>> series = new HashSet<>();
    private final long now = System.nanoTime();

    private Metrics() {}

    public static MetricSnapshots of(List<JvmMetrics> jvms) {
        Metrics metrics = new Metrics();
        metrics.gauge("tidemark_jvms", "The processes that are watched.", Labels.EMPTY, jvms.size());
        jvms.forEach(metrics::add);
        List<MetricSnapshot> all = new ArrayList<>(List.of(metrics.info.build()));
        metrics.gauges.values().forEach(gauge -> all.add(gauge.build()));
        metrics.counters.values().forEach(counter -> all.add(counter.build()));
        return new MetricSnapshots(all);
    }

    /** The round trip replaces half a character, which the cut may have left. */
    private static String text(String value) {
        return new String(
                Style.plain(value.substring(0, Math.min(MAX_LABEL, value.length())))
                        .getBytes(UTF_8),
                UTF_8);
    }

    private static @Nullable Unit unit(String name) {
        return name.contains("_bytes") ? Unit.BYTES : name.contains("_seconds") ? Unit.SECONDS : null;
    }

    /** Two names may have become one label, and a second series with it would fail the whole scrape. */
    private void gauge(String name, String help, Labels labels, @Nullable Number value) {
        if (value != null && series.add(List.of(name, labels))) {
            gauges.computeIfAbsent(
                            name,
                            key -> GaugeSnapshot.builder().name(name).help(help).unit(unit(name)))
                    .dataPoint(GaugeSnapshot.GaugeDataPointSnapshot.builder()
                            .labels(labels)
                            .value(value.doubleValue())
                            .build());
        }
    }

    private void counter(String name, String help, Labels labels, @Nullable Number value) {
        if (value != null && series.add(List.of(name, labels))) {
            counters.computeIfAbsent(
                            name,
                            key -> CounterSnapshot.builder()
                                    .name(name)
                                    .help(help)
                                    .unit(unit(name)))
                    .dataPoint(CounterSnapshot.CounterDataPointSnapshot.builder()
                            .labels(labels)
                            .value(Math.max(0, value.doubleValue()))
                            .build());
        }
    }

    private void age(String name, String what, Labels jvm, JvmMetrics.Timed<?> reading) {
        gauge(
                name,
                "How long ago " + what + " read.",
                jvm,
                Duration.ofNanos(Math.max(0, now - reading.nanos())).toMillis() / 1e3);
    }

    private void add(JvmMetrics seen) {
        Labels jvm = Labels.of(
                "pid",
                String.valueOf(seen.process().pid()),
                "main",
                text(seen.process().name()));
        Labels.Builder about = Labels.builder();
        seen.labels().forEach((name, value) -> about.label(name, text(value)));
        info.dataPoint(InfoSnapshot.InfoDataPointSnapshot.builder()
                .labels(jvm.merge(about.build()))
                .build());
        Optional.ofNullable(seen.vitals()).ifPresent(vitals -> vitals(jvm, vitals));
        Optional.ofNullable(seen.cgroup()).ifPresent(cgroup -> container(jvm, cgroup));
        gauge("tidemark_threads", "All its threads.", jvm, seen.totals().threads());
        cpu(
                "tidemark_cpu_seconds",
                "CPU time since it started.",
                jvm,
                seen.totals().user(),
                seen.totals().system());
        seen.cpu().forEach((pattern, use) -> {
            Labels threads = jvm.add("pattern", text(pattern));
            cpu(
                    "tidemark_thread_cpu_seconds",
                    "CPU time by the pattern of the threads' names.",
                    threads,
                    use.user(),
                    use.system());
            counter(
                    "tidemark_thread_allocated_bytes",
                    "Java heap bytes allocated, by the pattern of the threads' names.",
                    threads,
                    use.allocated());
        });
        Optional.ofNullable(seen.nmt()).ifPresent(nmt -> nmt(jvm, nmt));
        Optional.ofNullable(seen.look()).ifPresent(look -> look(jvm, look));
    }

    private void cpu(String name, String help, Labels labels, double user, double system) {
        counter(name, help, labels.add("mode", "user"), user);
        counter(name, help, labels.add("mode", "system"), system);
    }

    private void container(Labels jvm, Cgroup cgroup) {
        gauge("tidemark_container_limit_bytes", "The limit of its memory cgroup.", jvm, cgroup.limit());
        gauge(
                "tidemark_container_headroom_bytes",
                "What is left under the limit, or under memory.high, once caches are reclaimed.",
                jvm,
                cgroup.headroom());
        counter("tidemark_container_oom_kills", "OOM kills in its memory cgroup.", jvm, cgroup.oomKills());
        Optional.ofNullable(cgroup.throttle()).ifPresent(throttle -> {
            gauge(
                    "tidemark_container_high_bytes",
                    "Its memory.high, where the kernel throttles it.",
                    jvm,
                    throttle.high());
            counter("tidemark_container_high_events", "How often it went over memory.high.", jvm, throttle.events());
        });
        Optional.ofNullable(cgroup.swap()).ifPresent(swap -> {
            gauge("tidemark_container_swap_bytes", "What its memory cgroup has in swap.", jvm, swap.used());
            gauge("tidemark_container_swap_left_bytes", "How much more can go to swap.", jvm, swap.left());
        });
        gauge(
                "tidemark_container_pressure_ratio",
                "The share of the last 10 s in which one of its tasks waited for memory.",
                jvm,
                cgroup.pressure() == null ? null : cgroup.pressure() / 100);
    }

    private void vitals(Labels jvm, JvmMetrics.Timed<Vitals> reading) {
        Vitals vitals = reading.value();
        age("tidemark_sample_age_seconds", "RSS, the container, the heap and CPU were", jvm, reading);
        gauge("tidemark_rss_bytes", "Resident memory.", jvm, vitals.rss());
        gauge("tidemark_rss_peak_bytes", "The kernel's high mark of resident memory.", jvm, vitals.peakRss());
        Vitals.Heap heap = vitals.heap();
        if (heap != null) {
            gauge("tidemark_heap_used_bytes", "The Java heap in use.", jvm, heap.used());
            gauge("tidemark_heap_committed_bytes", "The Java heap that is committed.", jvm, heap.committed());
            gauge("tidemark_heap_max_bytes", "The most that the Java heap can be.", jvm, heap.max());
            gauge(
                    "tidemark_heap_live_bytes",
                    "What the last collection of the whole Java heap left.",
                    jvm,
                    heap.live());
            HeapCounts counts = heap.counts();
            Long paused = counts == null ? null : counts.pausedMillis();
            gauge(
                    "tidemark_heap_survived_bytes",
                    "The Java heap in use outside eden.",
                    jvm,
                    counts == null ? null : counts.survived());
            counter(
                    "tidemark_gc_pause_seconds",
                    "The time for which collections have stopped the program.",
                    jvm,
                    paused == null ? null : paused / 1e3);
        }
    }

    private void nmt(Labels jvm, JvmMetrics.Timed<Breakdown> reading) {
        age("tidemark_native_memory_age_seconds", "NMT was", jvm, reading);
        Stream.concat(
                        Stream.ofNullable(reading.value().total()),
                        reading.value().categories().stream().limit(MAX_POOLS))
                .forEach(category -> {
                    Labels pool = jvm.add("pool", text(category.type()));
                    gauge(
                            "jvm_native_memory_committed_bytes",
                            "Committed bytes by NMT's category.",
                            pool,
                            category.committed());
                    gauge(
                            "jvm_native_memory_reserved_bytes",
                            "Reserved bytes by NMT's category.",
                            pool,
                            category.reserved());
                    Category.Peak peak = category.peak();
                    if (peak != null) {
                        Labels high = pool.add("basis", peak.basis().id());
                        gauge(
                                "tidemark_native_memory_peak_committed_bytes",
                                "The JVM's own peak, or the highest sample.",
                                high,
                                peak.committed());
                        gauge(
                                "tidemark_native_memory_blocks_at_peak",
                                "Live malloc blocks at that peak.",
                                high,
                                peak.count());
                    }
                });
    }

    private void look(Labels jvm, JvmMetrics.Timed<JvmMetrics.LookFigures> reading) {
        JvmMetrics.LookFigures look = reading.value();
        age("tidemark_ledger_age_seconds", "the ledger, the findings and the owners were", jvm, reading);
        look.ledger()
                .forEach((kind, bytes) -> gauge(
                        "tidemark_ledger_resident_bytes", "Resident memory by kind.", jvm.add("kind", kind), bytes));
        // One look cannot show growth, so it has no figure for leaks.
        for (Verdict verdict : EnumSet.complementOf(EnumSet.of(Verdict.LEAK))) {
            gauge(
                    "tidemark_finding_bytes",
                    "The bytes of a look's findings.",
                    jvm.add("verdict", verdict.id()),
                    look.findings().stream()
                            .filter(finding -> finding.verdict() == verdict)
                            .mapToLong(Finding::bytes)
                            .sum());
        }
        look.findings().stream()
                .collect(Collectors.groupingBy(
                        finding ->
                                List.of(finding.rule().id(), finding.verdict().id()),
                        LinkedHashMap::new,
                        Collectors.summingLong(Finding::bytes)))
                .forEach((ids, bytes) -> gauge(
                        "tidemark_rule_finding_bytes",
                        "The bytes of a look's findings, by the rule that made them.",
                        jvm.add("rule", ids.get(0)).add("verdict", ids.get(1)),
                        bytes));
        for (Owner owner : look.owners()) {
            Labels library = jvm.add("owner", text(owner.name()));
            gauge("tidemark_owner_live_bytes", "What a library holds of malloc's.", library, owner.live());
            gauge("tidemark_owner_mapped_bytes", "Its writable anonymous mappings.", library, owner.mapped());
            gauge("tidemark_owner_peak_bytes", "The high mark of their sum.", library, owner.peak());
        }
    }

    public static String started(String url) {
        return Json.document().put("url", url).line();
    }
}
