package dev.tidemark.cli.json;

import dev.tidemark.cli.common.HoldersAnswer;
import dev.tidemark.internal.diagnosis.rules.VirtualThreads;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.sources.live.HoldersGrowth;
import dev.tidemark.internal.tracker.Frame;
import org.jspecify.annotations.Nullable;

/** Who holds memory, as JSON. Its field names are a contract; {@code docs/json.md} lists them. */
public final class HoldersJson {
    private static final int MOST_CLASSES = 100;

    private HoldersJson() {}

    /** With {@code all} it has every class. */
    public static String result(HoldersAnswer answer, boolean all) {
        return fill(Json.document(), answer, all).text();
    }

    static Json fill(Json json, HoldersAnswer answer, boolean all) {
        Holders holders = answer.holders();
        Holders.Heap heap = holders.heap();
        json.put("pid", answer.ofDump() ? null : answer.process().pid())
                .put("name", answer.process().name())
                .put("startTicks", answer.process().started())
                .put("time", answer.time())
                .put(
                        "jvm",
                        answer.vm(),
                        vm -> new Json().put("version", vm.version()).put("collector", vm.collector()))
                .put("basis", holders.basis())
                .put("covered", covered(holders))
                .put(
                        "heap",
                        new Json()
                                .put("live", heap.live())
                                .put("objects", heap.objects())
                                .put("used", heap.used())
                                .put("max", heap.max()))
                .put("native", holders.malloc());
        fill(ReportJson.fill(json, answer.report()), holders).putAll("keepers", holders.keepers(), HoldersJson::keeper);
        return classes(json, holders, all).put("growth", answer.growth(), HoldersJson::growth);
    }

    /** Adds the largest classes, or with {@code all} every one. */
    static Json classes(Json json, Holders holders, boolean all) {
        return json.putAll(
                "classes",
                holders.classes().stream()
                        .limit(all ? Long.MAX_VALUE : MOST_CLASSES)
                        .toList(),
                total -> new Json()
                        .put("name", total.name())
                        .put("count", total.count())
                        .put("bytes", total.bytes()));
    }

    /** Adds the array {@code holders}, and in {@code walk} how far it can be trusted. Without a walk it adds nothing. */
    static Json fill(Json json, @Nullable Holders holders) {
        return holders == null
                ? json
                : json.put("walk", walk(holders))
                        .putAll("holders", holders.holders(), HoldersJson::holder)
                        .put(
                                "virtualThreads",
                                holders.heap().waiting().isEmpty()
                                        ? null
                                        : VirtualThreads.byLine("", holders).stream()
                                                .map(HoldersJson::waiting)
                                                .toList());
    }

    private static Json waiting(Holders.Waiting group) {
        return new Json()
                .put("count", group.count())
                .put("bytes", group.bytes())
                .put("line", VirtualThreads.line("", group).map(Frame::text).orElse(null))
                .put("frames", TrackingJson.frames(group.frames()));
    }

    private static Json walk(Holders holders) {
        return new Json()
                .put("basis", holders.basis())
                .put("doubt", holders.doubt())
                .put("covered", covered(holders))
                .put("tookMillis", Json.millis(holders.took()))
                .put("pausedMillis", Json.millis(holders.paused()))
                .put("everyRootRead", holders.everyRootRead());
    }

    /** It is rounded down, so that 1 means all. */
    private static double covered(Holders holders) {
        return Math.floor(holders.covered() * 1000) / 1000;
    }

    private static Json keeper(Holders.Keeper keeper) {
        return new Json()
                .put("kept", keeper.kept())
                .put("state", keeper.state())
                .put("path", keeper.path())
                .put("type", keeper.type())
                .put("count", keeper.count());
    }

    private static Json growth(HoldersGrowth growth) {
        return new Json()
                .put("seconds", growth.span().toMillis() / 1000.0)
                .put("sameProcess", growth.sameProcess())
                .put("basis", growth.basis())
                .putAll(
                        "holders",
                        growth.changes(),
                        change -> new Json()
                                .put("state", change.holder().state())
                                .put("path", change.holder().path())
                                .put("type", change.holder().type())
                                .put("listed", change.listed())
                                .put("count", change.count())
                                .put("heap", change.heap())
                                .put("native", change.malloc())
                                .put("mapped", change.mapped()));
    }

    private static Json holder(Holder holder) {
        return new Json()
                .put("state", holder.state())
                .put("path", holder.path())
                .put("type", holder.type())
                .put("count", holder.count())
                .put("heap", holder.heap())
                .put("native", holder.malloc())
                .put("mapped", holder.mapped())
                .put("traits", holder.traits().stream().sorted().toList())
                .put("through", holder.through())
                .putAll(
                        "sizes",
                        holder.sizes(),
                        blocks -> new Json().put("size", blocks.size()).put("count", blocks.count()))
                .put("alsoHeldBy", holder.alsoHeldBy())
                .put("task", holder.task());
    }
}
