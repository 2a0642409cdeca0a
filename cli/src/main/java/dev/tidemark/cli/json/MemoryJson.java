package dev.tidemark.cli.json;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.cli.common.Answer;
import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Container;
import dev.tidemark.internal.linux.Footprint;
import dev.tidemark.internal.linux.ProcessGroup;
import dev.tidemark.internal.runtime.JvmMalloc;
import dev.tidemark.internal.runtime.Nmt;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.live.Growth;
import dev.tidemark.internal.sources.live.Memory;
import dev.tidemark.internal.sources.live.Trim;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Site;
import dev.tidemark.internal.tracker.Tracking;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The answer of {@code memory} as JSON. Its field names are a contract; {@code docs/json.md} lists them. */
public final class MemoryJson {
    static final String MAGIC = "tidemark-snapshot";
    static final int SNAPSHOT_VERSION = 1;

    private static final int MAX_SITES = 100;
    private static final long LEAST_SITE = 256 * KIB;

    private MemoryJson() {}

    public static String result(Answer answer) {
        return fill(Json.document(), answer).text();
    }

    /** A core has no figures of the kernel's, so those are left out. */
    public static String ofCore(Answer answer, @Nullable String buildId) {
        Json json = fill(Json.document().put("formats", List.of(History.CORE)), answer)
                .without("startTicks", "peakRss", "pss", "swap", "hugePages", "hugetlb", "access")
                .put("buildId", buildId);
        Optional.ofNullable(answer.memory().holders()).ifPresent(holders -> HoldersJson.classes(json, holders, false));
        return (answer.memory().pid() == 0 ? json.without("pid") : json).text();
    }

    /** The same object, with a mark that says what the file is. */
    static String snapshot(Answer answer) {
        return fill(
                        new Json()
                                .put("magic", MAGIC)
                                .put("version", SNAPSHOT_VERSION)
                                .put("schema", Json.SCHEMA),
                        answer)
                .put("tracker", tracker(answer.memory().tracking()))
                .text();
    }

    /** What a later look needs to tell which stacks have grown. */
    private static @Nullable Json tracker(@Nullable Tracking tracking) {
        return tracking == null
                ? null
                : new Json()
                        .put("replaced", sizes(Owner.byName(tracking.owners(), Owner::earlierFreed)))
                        .put("stacks", sizes(Site.liveByStack(tracking.sites())))
                        .putAll(
                                "sites",
                                tracking.sites().stream()
                                        .filter(site -> site.isNative() && site.live() >= LEAST_SITE)
                                        .limit(MAX_SITES)
                                        .toList(),
                                site -> TrackingJson.site(site, false));
    }

    private static List<Json> sizes(Map<String, Long> byName) {
        return new TreeMap<>(byName)
                .entrySet().stream()
                        .filter(size -> size.getValue() > 0)
                        .map(size -> new Json().put("name", size.getKey()).put("bytes", size.getValue()))
                        .toList();
    }

    private static Json fill(Json json, Answer answer) {
        Memory memory = answer.memory();
        Footprint footprint = memory.footprint();
        Nmt nmt = memory.nmt();
        Trim trim = answer.trim();
        Tracking tracking = memory.tracking();
        json.put("pid", memory.pid())
                .put("name", memory.process().name())
                .put("startTicks", memory.process().started())
                .put("time", memory.time().toString())
                .put("rss", footprint.rss())
                .put("peakRss", footprint.peakRss())
                .put("pss", footprint.pss())
                .put("swap", footprint.swap())
                .put("hugePages", footprint.hugePages())
                .put("hugetlb", footprint.hugetlb())
                .put("limit", memory.limit())
                .put("mappings", memory.files().mappings())
                .put("maxMappings", memory.files().maxMappings())
                .put("jvm", memory.vm() == null ? null : vm(memory.vm()))
                .put(
                        "access",
                        new Json()
                                .put("readMemory", memory.access().readMemory())
                                .put("attach", memory.access().attach()));
        ReportJson.fill(json, answer.report())
                .put("heap", ReportJson.heap(answer.report().heap()));
        return HoldersJson.fill(json, memory.holders())
                .putAll("ledger", memory.ledger().rows(), MemoryJson::row)
                .put("malloc", malloc(memory, answer.knownSizes()))
                .put("direct", direct(memory))
                .put("children", processes(memory.children()))
                .put("owners", tracking == null ? null : TrackingJson.owners(tracking))
                .put(
                        "nmt",
                        nmt == null
                                ? null
                                : nmt.categories().stream()
                                        .map(MemoryJson::category)
                                        .toList())
                .put("cgroup", memory.container() == null ? null : cgroup(memory.container()))
                .put(
                        "trim",
                        trim == null
                                ? null
                                : new Json()
                                        .put("rssBefore", trim.rssBefore())
                                        .put("rssAfter", trim.rssAfter())
                                        .put("returned", trim.returned()))
                .put("growth", answer.growth() == null ? null : growth(answer.growth()))
                .put("notes", memory.access().notes());
    }

    private static JvmMalloc ownMalloc(Memory memory) {
        return memory.vm() == null ? JvmMalloc.UNKNOWN : memory.vm().ownMalloc();
    }

    private static @Nullable Json direct(Memory memory) {
        JvmMalloc malloc = ownMalloc(memory);
        return malloc.direct() == null
                ? null
                : new Json().put("used", malloc.direct()).put("max", malloc.directMax());
    }

    static @Nullable List<Json> processes(@Nullable List<ProcessGroup> groups) {
        return groups == null
                ? null
                : groups.stream()
                        .map(group -> new Json()
                                .put("name", group.name())
                                .put("count", group.count())
                                .put("bytes", group.bytes()))
                        .toList();
    }

    private static Json vm(Vm vm) {
        return new Json()
                .put("version", vm.version())
                .put("collector", vm.collector())
                .put("maxHeap", vm.maxHeap())
                .put("loadedClasses", vm.loadedClasses())
                .put("unloadedClasses", vm.unloadedClasses());
    }

    static Json row(Row row) {
        return new Json()
                .put("kind", row.kind().id())
                .put("resident", row.resident())
                .put("committed", row.committed())
                .put("reserved", row.reserved())
                .put("basis", row.basis().id())
                .putAll("children", row.children(), MemoryJson::child);
    }

    private static Json child(Row.Child child) {
        return new Json()
                .put("name", child.name())
                .put("resident", child.resident())
                .put("count", child.count());
    }

    private static Json malloc(Memory memory, Map<Long, String> known) {
        Malloc malloc = memory.malloc();
        return new Json()
                .put("allocator", malloc.allocator())
                .put("version", malloc.version())
                .put("inUse", malloc.inUse())
                .put("basis", malloc.inUse() == null ? null : malloc.basis().id())
                .put("arenas", malloc.arenas())
                .put("trimmable", malloc.trimmable())
                .put("outsideNmt", memory.mallocOutsideNmt())
                .putAll(
                        "parts",
                        ownMalloc(memory).shares(),
                        share -> new Json()
                                .put("id", share.part().id())
                                .put("name", share.part().label())
                                .put("allocated", share.allocated())
                                .put("resident", share.resident()))
                .put(
                        "compiling",
                        ownMalloc(memory).compiling().isEmpty()
                                ? null
                                : ownMalloc(memory).compiling())
                .put(
                        "sizes",
                        malloc.sizes().isEmpty()
                                ? null
                                : malloc.sizes().stream()
                                        .map(blocks -> blocks(blocks).put("known", known.get(blocks.size())))
                                        .toList());
    }

    private static Json blocks(Malloc.Blocks blocks) {
        return new Json()
                .put("size", blocks.size())
                .put("count", blocks.count())
                .put("resident", blocks.resident());
    }

    private static Json category(Nmt.NmtCategory category) {
        return new Json()
                .put("type", category.type())
                .put("reserved", category.reserved())
                .put("committed", category.committed())
                .put("peakReserved", category.peakReserved())
                .put("peakCommitted", category.peakCommitted())
                .put("countAtPeak", category.countAtPeak());
    }

    static Json cgroup(Container container) {
        Cgroup cgroup = container.cgroup();
        Cgroup.Shares shares = container.shares();
        Cgroup.Throttle throttle = cgroup.throttle();
        Cgroup.Swap swap = cgroup.swap();
        return new Json()
                .put("version", cgroup.version())
                .put("limit", cgroup.limit())
                .put("usage", cgroup.usage())
                .put("peak", cgroup.peak())
                .put("headroom", cgroup.headroom())
                .put("reclaimable", cgroup.reclaimable())
                .put("reclaimableKernel", cgroup.charges().kernelCache())
                .put("workingSet", cgroup.charges().workingSet())
                .put("high", throttle == null ? null : throttle.high())
                .put("highEvents", throttle == null ? null : throttle.events())
                .put("swap", swap == null ? null : swap.used())
                .put("swapLeft", swap == null ? null : swap.left())
                .put("pressure", cgroup.pressure() == null ? null : Math.round(cgroup.pressure() * 100) / 10_000.0)
                .put("oomKills", cgroup.oomKills())
                .put("process", container.tellsProcessesApart() ? shares.process() : null)
                .put("anonymous", cgroup.charges().anonymous())
                .put("tidemark", shares.observer())
                .put("otherProcesses", container.tellsProcessesApart() ? shares.otherProcesses() : null)
                .put("others", processes(container.others()))
                .put("tmpfs", shares.tmpfs())
                .put("pageCache", shares.pageCache())
                .put("kernel", cgroup.charges().kernel() == null ? null : shares.kernel())
                .put("rest", shares.rest());
    }

    private static Json growth(Growth growth) {
        return new Json()
                .put("seconds", growth.span().toMillis() / 1000.0)
                .put("sameProcess", growth.sameProcess())
                .put("sameAccess", growth.comparable())
                .put("rss", growth.rss())
                .putAll(
                        "ledger",
                        growth.rows(),
                        change -> new Json()
                                .put("kind", change.kind().id())
                                .put("resident", change.resident())
                                .putAll("children", change.children(), MemoryJson::child))
                .putAll("sizes", growth.sizes(), MemoryJson::blocks);
    }
}
