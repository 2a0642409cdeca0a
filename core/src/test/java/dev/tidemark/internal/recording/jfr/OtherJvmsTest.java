package dev.tidemark.internal.recording.jfr;

import static dev.tidemark.internal.base.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.diagnosis.Diagnosis;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.runtime.Category;
import dev.tidemark.internal.sources.history.CpuUse;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.HistoryEvidence;
import java.io.IOException;
import java.lang.invoke.MethodType;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import jdk.jfr.AnnotationElement;
import jdk.jfr.Event;
import jdk.jfr.EventFactory;
import jdk.jfr.Name;
import jdk.jfr.Recording;
import jdk.jfr.ValueDescriptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Made-up recordings, with the events that Native Image and OpenJ9 declare in their sources. */
class OtherJvmsTest {
    @TempDir
    Path folder;

    /** Each event is its name, and then its fields' names and values in turn. */
    private History read(Object[]... events) throws IOException {
        Map<Object, EventFactory> factories = new HashMap<>();
        Path file = folder.resolve("a.jfr");
        try (Recording recording = new Recording()) {
            recording.start();
            for (Object[] words : events) {
                Event event = factories
                        .computeIfAbsent(words[0], name -> factory(words))
                        .newEvent();
                for (int i = 2; i < words.length; i += 2) {
                    event.set(i / 2 - 1, words[i]);
                }
                event.commit();
            }
            recording.dump(file);
        } finally {
            factories.values().forEach(EventFactory::unregister);
        }
        return RecordingReader.read(file);
    }

    private static EventFactory factory(Object[] words) {
        List<ValueDescriptor> fields = new ArrayList<>();
        for (int i = 1; i < words.length; i += 2) {
            fields.add(new ValueDescriptor(
                    MethodType.methodType(words[i + 1].getClass()).unwrap().returnType(), (String) words[i]));
        }
        return EventFactory.create(List.of(new AnnotationElement(Name.class, words[0])), fields);
    }

    private static Object[] event(Object... words) {
        return words;
    }

    @Test
    void nativeImagesPeaksShowASpikeThatNoSampleSaw() throws IOException {
        History history = read(
                event("jdk.NativeMemoryUsage", "type", "Unsafe", "reserved", MIB, "committed", MIB),
                event("jdk.NativeMemoryUsageTotal", "reserved", 9 * MIB, "committed", 3 * MIB),
                event(
                        "jdk.NativeMemoryUsageTotalPeak",
                        "peakReserved",
                        209 * MIB,
                        "peakCommitted",
                        203 * MIB,
                        "countAtPeak",
                        900L),
                event(
                        "jdk.NativeMemoryUsagePeak",
                        "type",
                        "Unsafe",
                        "peakReserved",
                        200 * MIB,
                        "peakCommitted",
                        200 * MIB,
                        "countAtPeak",
                        50L));
        Breakdown nmt = history.nmt().orElseThrow();
        assertThat(nmt.total())
                .isEqualTo(new Category(
                        "Total",
                        9 * MIB,
                        3 * MIB,
                        null,
                        new Category.Peak(209 * MIB, 203 * MIB, 900L, Basis.MEASURED, null)));
        assertThat(Diagnosis.of(HistoryEvidence.of(history)).findings())
                .singleElement()
                .extracting(Finding::summary)
                .asString()
                .contains("Unsafe peaked at 200 MiB in 50 blocks");
    }

    @ParameterizedTest
    @CsvSource({"Eclipse OpenJ9 VM,0.125", "OpenJDK 64-Bit Server VM,1.0"})
    void onlyHotSpotDividesAThreadsLoadAndANegativeOneIsMissing(String vm, double cores) throws IOException {
        History history = read(
                event("jdk.ThreadCPULoad", "user", -1f, "system", 0f),
                event("jdk.ThreadCPULoad", "user", 0.125f, "system", 0f),
                event("jdk.CPULoad", "jvmUser", Float.NaN, "jvmSystem", 0f, "machineTotal", 1f),
                event("jdk.CPULoad", "jvmUser", 0.25f, "jvmSystem", 0f, "machineTotal", -1f),
                event("jdk.CPUInformation", "hwThreads", 8),
                event("jdk.JVMInformation", "jvmName", vm, "javaArguments", "/srv/app.jar --password x"));
        assertThat(history.cpu().threads())
                .singleElement()
                .extracting(CpuUse.ThreadUse::load)
                .isEqualTo(new CpuUse.Load(cores, 0));
        assertThat(history.cpu().process()).isEqualTo(new CpuUse.Load(2, 0));
        assertThat(history.about().name()).isEqualTo("app.jar");
        assertThat(history.notes()).anyMatch(note -> note.contains("negative"));
    }
}
