package dev.tidemark.cli;

import static dev.tidemark.internal.base.Sizes.MIB;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tidemark.cli.command.InputFiles;
import dev.tidemark.cli.json.Snapshots;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.EndSigns;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.process.Jvms;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.process.TrackerLoader;
import dev.tidemark.internal.sources.history.HistoryEvidence;
import dev.tidemark.internal.sources.live.LookEvidence;
import dev.tidemark.internal.sources.live.MemoryLook;
import dev.tidemark.internal.sources.watch.LeakWatch;
import dev.tidemark.internal.sources.watch.WatchEvidence;
import dev.tidemark.internal.tracker.Frame;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/** The evidence of a real process as a fixture. This is no format of the product, and changes along with the model. */
public final class SavedEvidence {
    private static final ObjectMapper JSON = new ObjectMapper()
            .setVisibility(PropertyAccessor.IS_GETTER, JsonAutoDetect.Visibility.NONE)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .addMixIn(Frame.class, ByItsFields.class)
            .addMixIn(Series.Reading.class, AsArray.class);

    @JsonTypeInfo(use = JsonTypeInfo.Id.DEDUCTION)
    @JsonSubTypes({@JsonSubTypes.Type(Frame.Java.class), @JsonSubTypes.Type(Frame.Native.class)})
    private interface ByItsFields {}

    @JsonFormat(shape = JsonFormat.Shape.ARRAY)
    private interface AsArray {}

    static {
        // A list that the model has gained since a fixture was saved is empty.
        JSON.configOverride(List.class).setSetterInfo(JsonSetter.Value.forValueNulls(Nulls.AS_EMPTY));
    }

    private SavedEvidence() {}

    static Evidence read(Path file) throws IOException {
        try (InputStream in = new GZIPInputStream(Files.newInputStream(file))) {
            JsonNode tree = JSON.readTree(in);
            ObjectNode events = tree.withObjectProperty("events");
            if (!events.has("signs")) {
                events.set("signs", JSON.valueToTree(EndSigns.NONE));
            }
            return JSON.treeToValue(tree, Evidence.class);
        }
    }

    /** Leaves out the stacks that never held much, and the folders of libraries and temporary files. */
    public static void write(Path file, Evidence all) throws IOException {
        Evidence evidence = new Evidence(
                all.program(),
                all.limits(),
                all.events(),
                trimmed(all.rss()),
                all.meters(),
                all.rows(),
                all.ledger(),
                all.censuses(),
                all.survivors(),
                all.callers(),
                all.recorded(),
                all.recordedAtPeak());
        try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(file))) {
            out.write(JSON.writeValueAsString(evidence)
                    .replaceAll("\"/(?!dev/|memfd:)[^\"]*/", "\"/data/")
                    .getBytes(UTF_8));
        }
    }

    private static Account trimmed(Account account) {
        List<Account> kept = account.children().stream()
                .filter(child -> child.type() != Account.Type.STACK
                        || (child.peak() != null && child.peak().bytes() >= MIB / 4)
                        || child.bytes().points().stream().anyMatch(point -> point.value() >= MIB / 4))
                .map(SavedEvidence::trimmed)
                .toList();
        return new Account(
                account.type(),
                account.name(),
                account.resolution(),
                account.bytes(),
                account.count(),
                account.peak(),
                account.marks(),
                kept);
    }

    /** Saves a new fixture: {@code OUT files FILE...}, {@code OUT look PID [SNAPSHOT]} or {@code OUT watch PID SECONDS TRACKER}. */
    public static void main(String[] words) throws IOException {
        Options options = new Options(true, true, Options.DEFAULT_BUDGET, null);
        write(
                Path.of(words[0]),
                switch (words[1]) {
                    case "files" ->
                        HistoryEvidence.of(InputFiles.look(
                                        Stream.of(words).skip(2).map(Path::of).toList(), List.of())
                                .merged());
                    case "look" ->
                        LookEvidence.of(
                                MemoryLook.at(Jvms.resolve(words[2]), options),
                                words.length > 3 ? Snapshots.read(Path.of(words[3])) : null);
                    default ->
                        WatchEvidence.of(LeakWatch.run(
                                        Jvms.resolve(words[2]),
                                        new LeakWatch.WatchPlan(
                                                Duration.ofSeconds(Long.parseLong(words[3])),
                                                false,
                                                options,
                                                new TrackerLoader.Request(() -> Path.of(words[4]), null),
                                                null,
                                                new CountDownLatch(1)),
                                        (first, latest) -> {})
                                .watch());
                });
    }
}
