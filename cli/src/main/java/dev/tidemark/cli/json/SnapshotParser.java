package dev.tidemark.cli.json;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Identity;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Ledger;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.linux.ProcessGroup;
import dev.tidemark.internal.sources.live.Baseline;
import dev.tidemark.internal.tracker.Owner;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a snapshot, or the output of {@code memory --json}, which has the same fields. Unknown fields are ignored. */
final class SnapshotParser {
    private static final String NEXT_STEP = "make one with 'tidemark memory PID --save FILE'";

    private final Path path;
    private final JsonFile file;

    SnapshotParser(Path path) {
        this.path = path;
        this.file = new JsonFile(path, "a Tidemark snapshot", NEXT_STEP);
    }

    Baseline read() {
        return parse(file.read());
    }

    Baseline parse(byte[] bytes) {
        return parse(file.parse(bytes));
    }

    Baseline parse(Map<?, ?> root) {
        try {
            return baseline(root);
        } catch (DateTimeException broken) {
            throw file.damaged("its time cannot be read");
        }
    }

    private Baseline baseline(Map<?, ?> root) {
        boolean marked = MemoryJson.MAGIC.equals(root.get("magic"));
        if (HoldersSnapshots.isOne(root)) {
            throw new Problem(path + " is a snapshot of 'tidemark holders', not of 'memory'", NEXT_STEP);
        } else if (!marked && !(root.containsKey("schema") && root.containsKey("ledger"))) {
            throw file.otherKind();
        }
        long version = file.number(root, marked ? "version" : "schema");
        file.requireVersion(version, MemoryJson.SNAPSHOT_VERSION);
        List<Row> rows = new ArrayList<>();
        for (Map<?, ?> row : file.objects(file.field(root, "ledger", List.class))) {
            String id = file.field(row, "kind", String.class);
            List<Row.Child> children =
                    file.objects(row.get("children")).stream().map(this::child).toList();
            Basis basis = Basis.MEASURED.id().equals(row.get("basis")) ? Basis.MEASURED : Basis.ESTIMATED;
            Stream.of(Kind.values())
                    .filter(kind -> kind.id().equals(id))
                    .forEach(kind ->
                            rows.add(new Row(kind, file.number(row, "resident"), null, null, basis, children, 0)));
        }
        Map<?, ?> malloc = file.field(root, "malloc", Map.class);
        List<Malloc.Blocks> sizes = file.objects(malloc.get("sizes")).stream()
                .map(blocks -> new Malloc.Blocks(
                        file.number(blocks, "size"), file.number(blocks, "count"), file.number(blocks, "resident")))
                .toList();
        Map<?, ?> access = file.field(root, "access", Map.class);
        return new Baseline(
                new Identity(
                        (int) file.number(root, "pid"),
                        file.field(root, "name", String.class),
                        file.number(root, "startTicks")),
                Instant.parse(file.field(root, "time", String.class)),
                file.number(root, "rss"),
                root.containsKey("hugePages") ? file.number(root, "hugePages") : 0,
                new Ledger(rows),
                malloc.containsKey("inUse") ? Long.valueOf(file.number(malloc, "inUse")) : null,
                sizes,
                sizes(root.get("nmt"), "type", "committed"),
                tracked(root),
                root.containsKey("children")
                        ? file.objects(root.get("children")).stream()
                                .map(group -> new ProcessGroup(
                                        file.field(group, "name", String.class),
                                        (int) file.number(group, "count"),
                                        file.number(group, "bytes")))
                                .toList()
                        : null,
                Objects.equals(access.get("readMemory"), true),
                Objects.equals(access.get("attach"), true));
    }

    private Baseline.@Nullable Tracked tracked(Map<?, ?> root) {
        Map<String, Long> libraries = sizes(root.get("owners"), "name", "live");
        // What the JVM has mapped is its heap, metaspace and code.
        sizes(root.get("owners"), "name", "mapped")
                .forEach((name, bytes) -> libraries.merge(name, name.equals(Owner.JVM) ? 0 : bytes, Long::sum));
        Map<?, ?> tracker = root.containsKey("tracker") ? file.field(root, "tracker", Map.class) : Map.of();
        return libraries.isEmpty()
                ? null
                : new Baseline.Tracked(
                        libraries,
                        sizes(tracker.get("replaced"), "name", "bytes"),
                        sizes(tracker.get("stacks"), "name", "bytes"));
    }

    private Map<String, Long> sizes(@Nullable Object list, String name, String size) {
        Map<String, Long> sizes = new HashMap<>();
        file.objects(list).forEach(each -> sizes.put(file.field(each, name, String.class), file.number(each, size)));
        return sizes;
    }

    private Row.Child child(Map<?, ?> child) {
        return new Row.Child(
                file.field(child, "name", String.class),
                file.number(child, "resident"),
                child.containsKey("count") ? Integer.valueOf((int) file.number(child, "count")) : null);
    }
}
