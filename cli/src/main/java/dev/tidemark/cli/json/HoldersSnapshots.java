package dev.tidemark.cli.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.cli.common.HoldersAnswer;
import dev.tidemark.cli.common.Ids;
import dev.tidemark.cli.common.SavedFiles;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Identity;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.sources.live.HoldersBaseline;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The files of {@code holders --save} and {@code --since}, which also takes the output of {@code --json}. */
public final class HoldersSnapshots {
    private static final String MAGIC = "tidemark-holders";
    private static final int VERSION = 1;
    private static final String NEXT_STEP = "make one with 'tidemark holders PID --save FILE'";

    private final JsonFile file;

    private HoldersSnapshots(JsonFile file) {
        this.file = file;
    }

    public static void write(Path file, HoldersAnswer answer, boolean replace) {
        Json marked = new Json()
                .put("magic", MAGIC)
                .put("version", VERSION)
                .put("schema", Json.SCHEMA)
                .put("pid", answer.process().pid());
        SavedFiles.write(
                file, UTF_8.encode(HoldersJson.fill(marked, answer, false).text()), replace);
    }

    public static HoldersBaseline read(Path path) {
        JsonFile file = new JsonFile(path, "a snapshot of 'tidemark holders'", NEXT_STEP);
        return parse(path, file, file.parse(file.read()));
    }

    static HoldersBaseline parse(Path path, JsonFile file, Map<?, ?> root) {
        if (root.containsKey("ledger") && root.containsKey("malloc")) {
            throw new Problem(path + " is a snapshot of 'tidemark memory', not of 'holders'", NEXT_STEP);
        } else if (!isOne(root)) {
            throw file.otherKind();
        }
        file.requireVersion(file.number(root, root.containsKey("magic") ? "version" : "schema"), VERSION);
        try {
            return new HoldersSnapshots(file).baseline(root);
        } catch (DateTimeException broken) {
            throw file.damaged("its time cannot be read");
        }
    }

    static boolean isOne(Map<?, ?> root) {
        return root.containsKey("magic")
                ? MAGIC.equals(root.get("magic"))
                : root.containsKey("holders") && root.containsKey("classes") && !root.containsKey("ledger");
    }

    private HoldersBaseline baseline(Map<?, ?> root) {
        return new HoldersBaseline(
                new Identity(
                        root.containsKey("pid") ? (int) file.number(root, "pid") : 0,
                        file.field(root, "name", String.class),
                        file.number(root, "startTicks")),
                Instant.parse(file.field(root, "time", String.class)),
                Basis.MEASURED.id().equals(root.get("basis")) ? Basis.MEASURED : Basis.ESTIMATED,
                holders(file, root));
    }

    static List<Holder> holders(JsonFile file, Map<?, ?> root) {
        return file.objects(file.field(root, "holders", List.class)).stream()
                .map(new HoldersSnapshots(file)::holder)
                .toList();
    }

    /** Only what a comparison needs is read. */
    private Holder holder(Map<?, ?> holder) {
        String state = file.field(holder, "state", String.class);
        List<String> traits = file.strings(holder, "traits");
        return new Holder(
                Stream.of(Holder.State.values())
                        .filter(each -> each.id().equals(state))
                        .findFirst()
                        .orElseThrow(() -> file.damaged("a holder has a state that is not known")),
                file.strings(holder, "path"),
                file.field(holder, "type", String.class),
                file.number(holder, "count"),
                file.number(holder, "heap"),
                file.number(holder, "native"),
                file.number(holder, "mapped"),
                List.of(),
                List.of(),
                Stream.of(Holder.Trait.values())
                        .filter(trait -> traits.contains(Ids.of(trait)))
                        .collect(Collectors.toSet()),
                null,
                null);
    }
}
