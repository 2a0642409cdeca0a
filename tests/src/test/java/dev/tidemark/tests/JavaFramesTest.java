package dev.tidemark.tests;

import static dev.tidemark.internal.base.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The tracker's walk of Java frames. The oracle is the stack trace that Java itself gives at the same place. */
class JavaFramesTest {
    @TempDir
    Path folder;

    /** The flags under which each call of the step {@code frames} has the callers that its name says. */
    static Child start(Jdk jdk, Path state) {
        return Child.start(
                jdk,
                Tools.tracking(state),
                "-Xbatch",
                "-XX:CompileCommand=quiet",
                "-XX:CompileCommand=dontinline,*.outOfLine");
    }

    /** Interpreted callers, then those of each compiler with inlining, and last ones that wait to be deoptimized. */
    static List<String> allocateUnderEachKindOfFrame(Child child) {
        return List.of(
                child.value("frames", 0, 40 * MIB),
                child.value("briefly", "frames", 1_000, 50 * MIB),
                child.value("together", 1, "frames", 30_000, 60 * MIB),
                child.value("briefly", "briefly", "frames", 30_000, 70 * MIB, "deoptimized"));
    }

    static List<String> subjectsFrames(Look look) {
        return look.list("/sites").stream()
                .map(site -> site.json()
                        .get("frames")
                        .valueStream()
                        .map(JsonNode::asText)
                        .filter(frame -> frame.startsWith("dev.tidemark.") && !frame.contains("$Lambda"))
                        .filter(frame -> !frame.endsWith("HarmSteps.allocate"))
                        .collect(Collectors.joining(" ")))
                .toList();
    }

    @ParameterizedTest
    @ValueSource(ints = {8, 11, 17, 21, 25})
    void framesAndLinesAreThoseOfAStackTrace(int version) {
        try (Child child = start(Tools.jdk(version), folder.resolve("state"))) {
            List<String> expected = allocateUnderEachKindOfFrame(child);
            assertThat(expected).allMatch(frames -> frames.matches(".*callBack .*inner:\\d+ .*outer:\\d+ .*"));
            assertThat(subjectsFrames(Look.by("report", folder.resolve("state"))))
                    .containsAll(expected);
        }
    }

    /** HotSpot's first JVMTI environment switches on, for good, work at each mount and unmount. It logs that. */
    @ParameterizedTest
    @ValueSource(ints = {21, 25})
    void virtualThreadsAreWalkedAndNeverSlowed(int version) throws IOException {
        Path log = folder.resolve("safepoints");
        try (Child child = Child.start(Tools.jdk(version), "-Xlog:safepoint:file=" + log)) {
            child.step("every", 100, "virtual-frames", MIB);
            String expected = child.value("virtual-frames", MIB);
            assertThat(subjectsFrames(Look.by("leaks", child.pid(), "--for", "500ms")))
                    .anyMatch(frames -> frames.startsWith(expected));
            child.step("gc");
        }
        assertThat(Files.readString(log)).contains("Safepoint").doesNotContainIgnoringCase("jvmti");
    }

    /** These two releases crash when JVMTI is asked about a method whose class is being unloaded. */
    @ParameterizedTest
    @ValueSource(strings = {"17.0.9 -XX:+UseZGC", "21.0.2 -XX:+UseShenandoahGC"})
    void aFrameKeepsItsNameThoughItsClassIsUnloadedAtOnce(String releaseAndCollector) {
        String[] words = releaseAndCollector.split(" ");
        try (Child child =
                Child.start(Tools.release(words[0]), words[1], "-Xmx64m", Tools.tracking(folder.resolve("state")))) {
            child.step("unloading", 150);
            assertThat(Long.parseLong(child.bean("java.lang:type=ClassLoading", "UnloadedClassCount")))
                    .isGreaterThan(100);
            Look look = Look.by("report", folder.resolve("state"));
            assertThat(look.inSites("HarmSteps$Disposable.applyAsLong:", "live"))
                    .isEqualTo(look.owner("libplanted.so").number("/live"));
            // The same code in another loader is the same stack.
            assertThat(subjectsFrames(look))
                    .filteredOn(frames -> frames.contains("Disposable.applyAsLong"))
                    .hasSize(1);
        }
    }
}
