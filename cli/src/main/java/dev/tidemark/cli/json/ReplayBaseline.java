package dev.tidemark.cli.json;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Spread;
import dev.tidemark.internal.replay.Replay;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** The file of {@code replay --baseline}, which is the output of an earlier {@code replay --json}. */
public final class ReplayBaseline {
    private ReplayBaseline() {}

    public static List<Replay.Earlier> read(Path path, Duration settle) {
        JsonFile file =
                new JsonFile(path, "the JSON of a replay", "make one with 'tidemark replay TRACE --json > FILE'");
        Map<?, ?> root = file.parse(file.read());
        if (!root.containsKey("schema") || !root.containsKey("recorded")) {
            throw file.otherKind();
        }
        file.requireVersion(file.number(root, "schema"), Json.SCHEMA);
        long settled = file.number(root, "settleMillis");
        if (settled != settle.toMillis()) {
            throw new Problem(
                    path + " was made with another --settle, so its figures do not compare",
                    "add --settle " + settled + "ms");
        }
        return file.objects(root.get("allocators")).stream()
                .map(each -> new Replay.Earlier(
                        file.field(each, "name", String.class),
                        new Spread(
                                file.number(each, "leastNanos"),
                                file.number(each, "nanos"),
                                file.number(each, "mostNanos")),
                        file.number(each, "peakResident"),
                        file.number(each, "finalResident")))
                .toList();
    }
}
