package dev.tidemark.cli.json;

import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import org.jspecify.annotations.Nullable;

/** Who holds memory, as JSON. Its field names are a contract; {@code docs/json.md} lists them. */
public final class HoldersJson {
    private HoldersJson() {}

    public static String result(int pid, Holders holders) {
        return fill(Json.document().put("pid", pid), holders).text();
    }

    /** Adds the array {@code holders}, and in {@code walk} how far it can be trusted. Without a walk it adds nothing. */
    static Json fill(Json json, @Nullable Holders holders) {
        return holders == null
                ? json
                : json.put("walk", walk(holders)).putAll("holders", holders.holders(), HoldersJson::holder);
    }

    private static Json walk(Holders holders) {
        return new Json()
                .put("basis", holders.basis())
                .put("doubt", holders.doubt())
                .put("covered", Math.floor(holders.covered() * 1000) / 1000)
                .put("tookMillis", Json.millis(holders.took()))
                .put("pausedMillis", Json.millis(holders.paused()))
                .put("everyRootRead", holders.everyRootRead());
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
