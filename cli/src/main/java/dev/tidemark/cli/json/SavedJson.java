package dev.tidemark.cli.json;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Readings;
import dev.tidemark.internal.evidence.Rule;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.sources.files.FileLook;
import dev.tidemark.internal.sources.files.Snapshot;
import dev.tidemark.internal.sources.history.Histories;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.tracker.Frame;
import dev.tidemark.internal.tracker.Site;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads the JSON among the files of {@code report} and {@code compare}. */
public final class SavedJson implements FileLook.JsonReader {
    @Override
    public Object tree(Path path, byte[] bytes) {
        return new JsonFile(
                        path,
                        "the JSON of a pod or a container",
                        "give the whole output of 'kubectl get pod NAME -o json'")
                .tree(bytes);
    }

    @Override
    public Snapshot snapshot(Path path, byte[] bytes) {
        JsonFile file = new JsonFile(path, "a Tidemark snapshot", "make one with 'tidemark memory PID --save FILE'");
        Map<?, ?> root = file.parse(bytes);
        History.Builder draft = (HoldersSnapshots.isOne(root)
                        ? Histories.of(HoldersSnapshots.parse(path, file, root))
                        : Histories.of(new SnapshotParser(path).parse(root)))
                .toBuilder();
        draft.peakRss = file.numberIfThere(root, "peakRss");
        if (root.get("jvm") instanceof Map<?, ?> jvm) {
            draft.jvm = Histories.jvm(
                    jvm.get("version") instanceof String version ? version : null,
                    jvm.get("collector") instanceof String collector ? collector : null);
        }
        if (root.containsKey("holders") && root.get("heap") instanceof Map<?, ?> heap) {
            long live = Objects.requireNonNullElse(file.numberIfThere(heap, "live"), 0L);
            boolean measured = root.get("walk") instanceof Map<?, ?> walk
                    && Basis.MEASURED.id().equals(walk.get("basis"));
            draft.readings.add(new Census(
                    Objects.requireNonNull(draft.end),
                    Holders.ofHeap(
                            measured ? null : Holders.Doubt.MOVED,
                            Holders.Heap.of(live, 0, file.numberIfThere(heap, "used"), file.numberIfThere(heap, "max")),
                            HoldersSnapshots.holders(file, root),
                            List.of())));
        }
        List<Site> sites = root.get("tracker") instanceof Map<?, ?> tracker
                ? file.objects(tracker.get("sites")).stream()
                        .map(site -> site(file, site))
                        .toList()
                : List.of();
        draft.stacks = new History.Stacks(sites, List.of(), "");
        if (!sites.isEmpty()) {
            // A frame that was read back from its text has another fingerprint than the one that the snapshot has for
            // it.
            draft.readings
                    .add(Readings.Split.STACKS, Objects.requireNonNull(draft.end), Site.liveByStack(sites))
                    .describe(sites, Objects.requireNonNull(draft.end));
        }
        return new Snapshot(
                draft.build(),
                file.objects(root.get("findings")).stream()
                        .flatMap(finding -> finding(file, finding).stream())
                        .toList(),
                file.strings(root, "notJudged"));
    }

    private static Site site(JsonFile file, Map<?, ?> site) {
        return new Site(
                file.field(site, "owner", String.class),
                "mmap".equals(site.get("kind")),
                file.number(site, "live"),
                0,
                0,
                0,
                0,
                frames(file, site));
    }

    private static List<Frame> frames(JsonFile file, Map<?, ?> object) {
        return file.strings(object, "frames").stream().map(Frame::parse).toList();
    }

    private static Optional<Finding> finding(JsonFile file, Map<?, ?> finding) {
        return Stream.of(Verdict.values())
                .filter(verdict -> verdict.id().equals(finding.get("verdict")))
                .findFirst()
                .map(verdict -> new Finding(
                        Stream.of(Rule.values())
                                .filter(rule -> rule.id().equals(finding.get("rule")))
                                .findFirst()
                                .orElse(Rule.usualFor(verdict)),
                        verdict,
                        "",
                        file.field(finding, "subject", String.class),
                        file.number(finding, "bytes"),
                        null,
                        file.field(finding, "summary", String.class),
                        file.strings(finding, "evidence"),
                        file.strings(finding, "advice"),
                        frames(file, finding),
                        finding.get("line") instanceof String line ? Frame.parse(line) : null,
                        file.strings(finding, "path"),
                        null));
    }
}
