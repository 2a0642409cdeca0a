package dev.tidemark.cli.json;

import dev.tidemark.CpuLoad;
import dev.tidemark.cli.common.ThreadTable;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.top.TopSample;
import dev.tidemark.internal.tracker.Tracking;
import dev.tidemark.internal.vitals.Vitals;
import java.math.BigDecimal;

/** Writes a sample of {@code top} as JSON. */
public final class TopJson {
    private TopJson() {}

    public static String of(TopSample sample, ThreadTable table) {
        CpuLoad load = sample.load();
        Vitals vitals = sample.vitals();
        Cgroup cgroup = vitals.cgroup();

        Json json = Json.document()
                .put("pid", sample.process().pid())
                .put("name", sample.process().name())
                .put("interval", load.interval().toMillis())
                .put(
                        "process",
                        new Json()
                                .put("user", round(load.user()))
                                .put("system", round(load.system()))
                                .put("available", round(load.available()))
                                .put("processors", load.processors())
                                .put("quota", load.quota())
                                .put("allocationRate", sample.allocationRate()))
                .put(
                        "machine",
                        load.machine(),
                        busy -> new Json().put("busy", round(busy)).put("processors", load.machineProcessors()))
                .put(
                        "throttling",
                        load.throttling(),
                        throttling -> new Json()
                                .put("share", round(throttling.share()))
                                .put("cores", round(throttling.cores())))
                .put("rss", vitals.rss())
                .put("peakRss", vitals.peakRss())
                .put("limit", vitals.limit())
                .put("containerUsed", cgroup == null ? null : cgroup.charges().used())
                .put("headroom", cgroup == null ? null : cgroup.headroom())
                .put("swapLeft", cgroup == null || cgroup.swap() == null ? null : cgroup.swapLeft())
                .put(
                        "heap",
                        vitals.heap(),
                        heap -> new Json()
                                .put("used", heap.used())
                                .put("live", heap.live())
                                .put("liveRate", heap.liveRate())
                                .put("committed", heap.committed())
                                .put("max", heap.max()))
                .put(
                        "gc",
                        vitals.collections(),
                        count -> new Json().put("count", count).put("time", vitals.collectionMillis()))
                .putAll(
                        "threads",
                        new ThreadTable(table.order(), false).lines(load.threads()),
                        line -> thread(line).put("tid", line.load().tid()));
        if (table.grouped()) {
            json.putAll(
                    "groups", table.lines(load.threads()), line -> thread(line).put("count", line.count()));
        }
        TopSample.Looks looks = sample.looks();
        if (looks != null) {
            Tracking tracking = looks.memory().tracking();
            json.putAll("ledger", looks.memory().ledger().rows(), MemoryJson::row)
                    .put(
                            "owners",
                            tracking == null
                                    ? null
                                    : tracking.owners().stream()
                                            .map(TrackingJson::owner)
                                            .toList())
                    .putAll("findings", looks.findings(), ReportJson::finding);
        }
        return json.put("notes", sample.notes()).text();
    }

    private static Json thread(ThreadTable.ThreadLine line) {
        CpuLoad.ThreadLoad load = line.load();
        return new Json()
                .put("name", load.name())
                .put("kind", load.kind())
                .put("user", round(load.user()))
                .put("system", round(load.system()))
                .put("userTime", Json.millis(load.userTime()))
                .put("systemTime", Json.millis(load.systemTime()))
                .put("allocated", load.allocated())
                .put("allocationRate", load.allocationRate());
    }

    /** Rounds down, so that parts never add up to more than there is. */
    private static BigDecimal round(double cores) {
        return BigDecimal.valueOf((long) (cores * 10_000), 4);
    }
}
