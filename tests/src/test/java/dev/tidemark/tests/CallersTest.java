package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Kernel;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The lines that start processes and threads, define classes, map files, and call C through FFM. */
class CallersTest {
    @TempDir
    Path folder;

    @Test
    void childrenThatPileUpAreCountedAndTheirLineIsNamed() {
        try (Child child = Child.start(Jdk.current(), "-Xmx64m")) {
            for (int i = 0; i < 5; i++) {
                child.step("helper");
            }
            Look helpers = Look.at(child).find("/children", "name", "sort").orElseThrow();
            assertThat(helpers.number("/count")).isEqualTo(5);
            assertThat(helpers.number("/bytes"))
                    .isBetween(
                            5 * 3 * MIB,
                            child.handle()
                                    .descendants()
                                    .mapToLong(helper -> Kernel.rss(helper.pid()))
                                    .sum());

            child.step("every 10 brief-helper");
            child.step("every 150 helper");
            Look look = Look.by("leaks", child.pid(), "--for", "4s");
            assertThat(look.verdicts()).containsOnlyOnce("leak");
            assertThat(look.finding("leak").text("/summary")).contains("sort", "JvmSteps.startHelper:");
        }
    }

    @Test
    void mappingsAreGroupedByFolderAndTheirLineIsNamed() {
        try (Child child = Child.start(Jdk.current(), "-Xmx64m")) {
            child.step("map-deleted", folder, 1, "kept");
            child.step("every 40 map-deleted", folder, 5, "kept");
            Look look = Look.by("leaks", child.pid(), "--for", "3s");
            assertThat(look.verdicts()).containsOnlyOnce("leak");
            assertThat(look.finding("leak").text("/summary")).contains("segment-*.idx", "JavaSteps.mapped:");
        }
    }

    @Test
    void threadsClassesLibrariesAndFilesInMemoryEachGetOneFinding() throws IOException {
        Tools.require(Files.isWritable(Path.of("/dev/shm")), "/dev/shm");
        Path inMemory = Files.createTempDirectory(Path.of("/dev/shm"), "downloads");
        try (Child child = Child.start(Jdk.current(), "-Xmx128m")) {
            child.step("times 6 1000 thread worker");
            child.step("times 6 1000 loaders 2 kept");
            child.step("times 100 65 library-copies", folder, 1);
            child.step("times 100 65 file", inMemory);
            Look look = Look.by("leaks", child.pid(), "--for", "4s");
            child.kill();
            assertThat(look.list("/findings").stream()
                            .map(finding -> finding.text("/verdict") + " " + finding.text("/summary")
                                    + finding.json().get("evidence")))
                    .satisfiesExactlyInAnyOrder(
                            text -> assertThat(text)
                                    .startsWith("leak")
                                    .contains("named worker", "started at dev.tidemark.subjects.JavaSteps.park:"),
                            text -> assertThat(text)
                                    .startsWith("leak")
                                    .contains("metaspace")
                                    .containsPattern("defined (in that time )?at dev.tidemark.subjects.Loaders"),
                            text -> assertThat(text)
                                    .startsWith("leak")
                                    .contains("more copies of the native library libunpacked.so")
                                    .doesNotContain("kept by"),
                            text -> assertThat(text)
                                    .containsPattern("^(leak|suspect)")
                                    .contains("files in /dev/shm/downloads*/"));
        } finally {
            Run.of(List.of("rm", "-r", inMemory.toString()), Map.of());
        }
    }

    @Test
    @OnlyInFullMatrix
    void upcallStubsAreNotTakenForJniReferences() throws IOException {
        Path source = Files.writeString(folder.resolve("Stubs.java"), """
                import java.lang.foreign.*;

                void main() throws Throwable {
                    MethodHandle nothing = MethodHandles.empty(MethodType.methodType(void.class));
                    IO.println("ready");
                    for (int i = 0; ; i++) {
                        Linker.nativeLinker().upcallStub(nothing, FunctionDescriptor.ofVoid(), Arena.global());
                        if (i % 30 == 0) {
                            Thread.sleep(1);
                        }
                    }
                }
                """);
        List<String> command = List.of(
                Tools.jdk(25).tool("java").toString(),
                "-Xmx128m",
                "-XX:ReservedCodeCacheSize=1g",
                "--enable-native-access=ALL-UNNAMED",
                source.toString());
        try (Child child = Child.start(command, Map.of())) {
            Look leak = Look.by("leaks", child.pid(), "--for", "5s").finding("leak");
            assertThat(leak.toString())
                    .contains("upcall stubs", "Stubs.main:7", "make each upcall stub once")
                    .doesNotContain("DeleteGlobalRef");
        }
    }

    @Test
    void aMallocThatWasLookedUpByNameIsTracked() throws IOException {
        Path source = Files.writeString(folder.resolve("ByName.java"), """
                import java.lang.foreign.*;

                void main() throws Throwable {
                    Linker linker = Linker.nativeLinker();
                    var malloc = linker.downcallHandle(linker.defaultLookup().findOrThrow("malloc"),
                            FunctionDescriptor.of(ValueLayout.ADDRESS, ValueLayout.JAVA_LONG));
                    IO.println("ready");
                    while (true) {
                        ((MemorySegment) malloc.invokeExact(100_000L)).reinterpret(100_000).fill((byte) 1);
                        Thread.sleep(10);
                    }
                }
                """);
        List<String> command = List.of(
                Tools.jdk(25).tool("java").toString(),
                "-Xmx64m",
                "--enable-native-access=ALL-UNNAMED",
                Tools.tracking(folder.resolve("state")),
                source.toString());
        try (Child child = Child.start(command, Map.of())) {
            Look look = Look.by("leaks", child.pid(), "--for", "3s");
            assertThat(look.verdicts()).as("%s", look.json().get("findings")).containsExactly("leak");
            Look leak = look.finding("leak");
            assertThat(leak.text("/summary")).contains("through FFM", "ByName.main:9");
            assertThat(leak.toString()).contains("call C's free");
        }
    }
}
