package dev.tidemark.tests;

import static dev.tidemark.internal.base.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The tracker beside other tools that hook malloc. Each has to see a planted amount, by its own output. */
class OtherToolsTest {
    private static final String HEAPTRACK = "/usr/lib/heaptrack/libheaptrack_";

    @TempDir
    Path folder;

    private String tracking() {
        return Tools.tracking(folder.resolve("state"));
    }

    /** Under another name, as when it is unpacked from its jar. */
    private Path profiler() throws IOException {
        try (InputStream in = getClass().getResourceAsStream("/linux-x64/libasyncProfiler.so")) {
            Files.copy(in, folder.resolve("libunpacked.so"));
        }
        return folder.resolve("libunpacked.so");
    }

    private String profile() {
        return "nativemem,collapsed,total,file=" + folder.resolve("profile");
    }

    private static void load(Child child, Path agent, String options) {
        String jcmd = Jdk.current().tool("jcmd").toString();
        Run run = Run.of(
                List.of(jcmd, "" + child.pid(), "JVMTI.agent_load", agent.toString(), '"' + options + '"'), Map.of());
        assertThat(run.out()).contains("return code: 0");
    }

    private static void awaitMeeting(Child child, String tool) {
        Tools.await("the tracker has met " + tool, () -> Look.at(child).notes().contains("met " + tool));
    }

    private static void assertCountsExactly(Child child) {
        long bytes = child.step("hold", 1_000, 10_007);
        assertThat(Look.at(child).owner("libplanted.so").number("/live")).isEqualTo(bytes);
        child.step("release");
        assertThat(Look.at(child).owner("libplanted.so").number("/live")).isZero();
    }

    private long profiledBytes() throws IOException {
        return Files.readAllLines(folder.resolve("profile")).stream()
                .filter(line -> line.contains("NativeSteps.hold"))
                .mapToLong(line -> Long.parseLong(line.substring(line.lastIndexOf(' ') + 1)))
                .sum();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void asyncProfilerFromTheStart(boolean trackerFirst) throws IOException {
        Path profiler = profiler();
        String option = "-agentpath:" + profiler + "=start," + profile();
        try (Child child = trackerFirst
                ? Child.start(Jdk.current(), tracking(), option)
                : Child.start(Jdk.current(), option, tracking())) {
            awaitMeeting(child, "async-profiler");
            assertCountsExactly(child);
            load(child, profiler, "stop," + profile());
            assertThat(profiledBytes()).isEqualTo(10_007_000);
        }
    }

    /** It then comes before the tracker in the loader's search, and exports symbols that every library has. */
    @Test
    void asyncProfilerPreloaded() throws IOException {
        Map<String, String> environment =
                Map.of("LD_PRELOAD", profiler().toString(), "ASPROF_COMMAND", "start," + profile());
        try (Child child = Child.start(Child.command(Jdk.current(), tracking()), environment)) {
            awaitMeeting(child, "async-profiler");
            assertCountsExactly(child);
        }
    }

    @Test
    @OnlyInFullMatrix
    void asyncProfilerComesDuringAWatchAndOutlastsIt() throws IOException {
        Path profiler = profiler();
        try (Child child = Child.start(Jdk.current())) {
            child.step("every", 5, "deflaters", 1, "closed");
            try (Child leaks = Tools.leaks(child, "--for", "1h")) {
                load(child, profiler, "start," + profile());
                awaitMeeting(child, "async-profiler");
                assertCountsExactly(child);
                leaks.kill();
            }
            Tools.awaitTrackersEnd(child);
            child.step("spike", 1_000, 10_007);
            load(child, profiler, "stop," + profile());
            assertThat(profiledBytes()).isEqualTo(2 * 10_007_000);

            // It never takes its hooks out.
            child.step("every", 20, "hold", 10, 40_000);
            assertThat(Look.by("leaks", child.pid(), "--for", "2s")
                            .finding("leak")
                            .text("/subject"))
                    .isEqualTo("libplanted.so");
        }
    }

    /** Its raw output has a line for each block, with the size in hexadecimal. */
    private long blocksInHeaptrack() throws IOException {
        return Pattern.compile("(?m)^\\+ " + Integer.toHexString(10_007) + " ")
                .matcher(Files.readString(folder.resolve("heaptrack")))
                .results()
                .count();
    }

    @Test
    void heaptrackPreloaded() throws IOException {
        Tools.require(Files.exists(Path.of(HEAPTRACK + "preload.so")), "heaptrack");
        try (Child child = Child.start(
                Child.command(Jdk.current(), tracking()),
                Map.of("LD_PRELOAD", HEAPTRACK + "preload.so", "DUMP_HEAPTRACK_OUTPUT", folder + "/heaptrack"))) {
            awaitMeeting(child, "heaptrack");
            assertCountsExactly(child);
            child.step("call", HEAPTRACK + "preload.so", "heaptrack_stop", "-");
        }
        assertThat(blocksInHeaptrack()).isEqualTo(1_000);
    }

    @Test
    void heaptrackInjectedAndStopped() throws IOException {
        Tools.require(Files.exists(Path.of(HEAPTRACK + "inject.so")), "heaptrack");
        try (Child child = Child.start(Jdk.current(), tracking())) {
            child.step("call", HEAPTRACK + "inject.so", "heaptrack_inject", folder.resolve("heaptrack"));
            awaitMeeting(child, "heaptrack");
            assertCountsExactly(child);
            child.step("call", HEAPTRACK + "inject.so", "heaptrack_stop", "-");
            assertThat(blocksInHeaptrack()).isEqualTo(1_000);
            Tools.await("the tracker has its slots back", () -> {
                child.step("spike", 20, MIB);
                return Look.at(child).owner("libplanted.so").number("/peak") > 20 * MIB;
            });
            assertCountsExactly(child);
        }
    }

    @Test
    void jemallocsProfiler() {
        String settings = "prof:true,lg_prof_sample:14,prof_final:true,prof_prefix:" + folder.resolve("heap");
        try (Child child = Child.start(
                Child.command(Jdk.current(), tracking()),
                Map.of("LD_PRELOAD", Tools.library("libjemalloc.so.2"), "MALLOC_CONF", settings))) {
            assertCountsExactly(child);
        }
        assertThat(folder.toFile().list()).anyMatch(name -> name.endsWith(".heap"));
    }
}
