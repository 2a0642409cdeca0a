package dev.tidemark.tests;

import static dev.tidemark.harness.Kernel.KIB;
import static dev.tidemark.harness.Kernel.MIB;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Histogram;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Kernel;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.NewestRoot;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.assertj.core.api.SoftAssertions;
import org.assertj.core.data.Percentage;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.netbeans.lib.profiler.heap.Heap;
import org.netbeans.lib.profiler.heap.HeapFactory;
import org.netbeans.lib.profiler.heap.Instance;

/**
 * Plants a holder of each kind in one JVM. Each JDK, collector and layout of objects runs once; {@code -Dmatrix=full} runs
 * every pair.
 */
class HoldersTest {
    private static final String HOLDINGS = "dev.tidemark.subjects.Holdings";
    private static final String SECRET = "hunter2-4111111111111111";
    private static final Percentage CLOSE = withinPercentage(5);
    private static final String WIDE = "-XX:-UseCompressedOops";
    private static final String WIDEST = WIDE + " -XX:-UseCompressedClassPointers";
    private static final String COMPACT = "-XX:+UseCompactObjectHeaders";
    private static final String ALIGNED = "-XX:ObjectAlignmentInBytes=16";

    /** A step that each holder's path must have, by the class of its members. */
    private static final Map<String, String> STEPS = Map.of(
            "Session", HOLDINGS + ".sessions",
            "Tile", "\"renderer\"",
            "Row", "\"importer\"",
            "Page", "\"exporter\"",
            "Mail", HOLDINGS + ".mailer",
            "Screen", HOLDINGS + ".listeners",
            "Price", HOLDINGS + "$Catalog.prices",
            "Callback", "JNI",
            "Upload", "VirtualThread");

    @TempDir
    static Path libraries;

    @TempDir
    Path folder;

    record Setup(int jdk, String collector, String layout) {
        boolean needsPause() {
            return collector.contains("ZGC") || collector.equals("Shenandoah");
        }

        /** No collection comes unasked, so the planted garbage stays. */
        Child start() {
            String[] flags = String.join(
                            " ",
                            "-Xms400m -Xmx400m -Xbatch -XX:+UnlockExperimentalVMOptions -XX:+UnlockDiagnosticVMOptions",
                            switch (collector) {
                                case "ZGC" -> "-XX:+UseZGC -XX:-ZProactive" + (jdk == 21 ? " -XX:-ZGenerational" : "");
                                case "generational ZGC" -> "-XX:+UseZGC -XX:-ZProactive -XX:+ZGenerational";
                                case "Shenandoah" -> "-XX:+UseShenandoahGC";
                                default -> "-Xmn150m -XX:+Use" + collector + "GC";
                            },
                            layout)
                    .split(" ");
            if (Jdk.WATCHED.contains(jdk)) {
                return Child.start(Tools.jdk(jdk), flags);
            }
            Tools.require(NewestRoot.has(jdk), "the newest Debian, as .ci/newest-root unpacks it");
            Tools.requireNamespaces("--mount");
            return NewestRoot.start(jdk, flags);
        }
    }

    /** JDK 27 has compact headers unless it is told otherwise. */
    static List<Setup> setups() {
        if (!Tools.fullMatrix()) {
            return List.of(
                    new Setup(8, "Parallel", ""),
                    new Setup(11, "Serial", WIDEST),
                    new Setup(17, "Shenandoah", ""),
                    new Setup(21, "G1", ""),
                    new Setup(25, "ZGC", ""),
                    new Setup(27, "G1", ""));
        }
        List<Setup> setups = new ArrayList<>(List.of(
                new Setup(21, "generational ZGC", ""),
                new Setup(17, "G1", ALIGNED),
                new Setup(25, "G1", COMPACT + " " + WIDE),
                new Setup(27, "G1", "-XX:-UseCompactObjectHeaders")));
        List<String> collectors = List.of("G1", "Parallel", "Serial", "ZGC", "Shenandoah");
        for (int jdk : List.of(8, 11, 17, 21, 25, 27)) {
            collectors
                    .subList(0, jdk == 8 ? 3 : jdk == 11 ? 4 : 5)
                    .forEach(collector -> setups.add(new Setup(jdk, collector, "")));
            setups.add(new Setup(jdk, "Serial", jdk < 25 ? WIDEST : WIDE));
        }
        collectors.forEach(collector -> setups.add(new Setup(25, collector, COMPACT)));
        return setups;
    }

    @BeforeAll
    static void compile() {
        Tools.requireMemoryAccess();
        Tools.requireProgram("g++");
        String source = Checkout.SUBJECTS.resolve("../src/main/cpp/lost.cpp").toString();
        Run.of(List.of("g++", "-shared", "-fPIC", "-o", libraries + "/liblost.so", source), Map.of())
                .succeeded();
    }

    @ParameterizedTest
    @MethodSource("setups")
    void eachPlantedHolderIsFoundWithItsAmounts(Setup setup) {
        try (Child child = setup.start()) {
            child.step("briefly loaders 300 kept");
            long payload = plant(child);
            long global = child.step("briefly hold 900 20000");
            child.step("briefly call", libraries.resolve("liblost.so"), "lose 400");
            long lost = Long.parseLong(child.otherOutput().replaceAll("(?s).*lost (\\d+).*", "$1"));
            child.step("briefly holders-garbage");

            long rss = Kernel.rss(child.pid());
            long mappedBefore = Kernel.mapped(child.pid(), "segments.dat");
            Look walk = setup.needsPause()
                    ? Look.by("holders", child.pid(), "--all", "--pause")
                    : Look.by("holders", child.pid(), "--all");
            long growth = Kernel.rss(child.pid()) - rss;
            Histogram histogram = Histogram.of(child);

            SoftAssertions.assertSoftly(softly -> {
                // ZGC is first asked to update its references, for which its own threads take some memory.
                softly.assertThat(growth)
                        .as("growth of its RSS")
                        .isLessThan(setup.collector().contains("ZGC") ? 8 * MIB : 512 * KIB);
                softly.assertThat(walk.text("/basis")).isEqualTo("measured");
                softly.assertThat(walk.toString().contains(SECRET)).as("secret").isFalse();
                softly.assertThat(walk.number("/heap/live")).as("live").isCloseTo(histogram.bytes(), CLOSE);
                STEPS.keySet().stream()
                        .filter(member -> !member.equals("Upload") || setup.jdk() >= 21)
                        .forEach(member -> checkMembers(softly, walk, child, histogram, member, payload));
                checkShared(softly, walk);
                checkBlocks(softly, walk, child);
                // The kernel may drop a file's pages at any time.
                softly.assertThat(sum(walk, "reachable", HOLDINGS + ".segments", "mapped"))
                        .as("segments")
                        .isBetween(Kernel.mapped(child.pid(), "segments.dat"), mappedBefore);
                softly.assertThat(sum(walk, "native", "libplanted.so", "native"))
                        .as("a library's variable")
                        .isCloseTo(global, CLOSE);
                softly.assertThat(sum(walk, "orphaned", "", "native"))
                        .as("lost")
                        .isCloseTo(lost, CLOSE);
                softly.assertThat(ofType(walk, "orphaned", "planted::Engine", "count"))
                        .as("engines")
                        .isCloseTo(400, CLOSE);
                checkKeeper(softly, walk, "class-loaders", "Subject.KEPT", 300);
                checkKeeper(softly, walk, "threads", HOLDINGS + ".workers", 200);
                if (!softly.errorsCollected().isEmpty()) {
                    softly.fail("%s, in which the rows were:%n%s", setup, table(walk));
                }
            });
        }
    }

    private long plant(Child child) {
        return child.step("briefly holders", SECRET, folder.resolve("segments.dat"));
    }

    private static void checkMembers(
            SoftAssertions softly, Look walk, Child child, Histogram histogram, String member, long payload) {
        String type = HOLDINGS + "$" + member;
        Histogram.Total total = histogram.of(type);
        String step = STEPS.get(member);
        softly.assertThat(sum(walk, "reachable", step, "heap"))
                .as("heap of " + member)
                .isCloseTo(total.bytes() + total.count() * payload, CLOSE);
        softly.assertThat(sum(walk, "reachable", step, "native"))
                .as("malloc of " + member)
                .isCloseTo(child.step("native-bytes", member), CLOSE);
        softly.assertThat(contents(rows(walk, "reachable", step))).as(step).contains(total.count() + " " + type);
        softly.assertThat(walk.find("/classes", "name", type)
                        .map(row -> new Histogram.Total(row.number("/count"), row.number("/bytes"))))
                .as("class " + member)
                .contains(total);
    }

    /** The other holder is named, whichever of the two the path goes through. */
    private static void checkShared(SoftAssertions softly, Look walk) {
        String named = rows(walk, "reachable", STEPS.get("Price")).stream()
                .map(row -> row.json().path("path") + " " + row.json().path("alsoHeldBy"))
                .collect(Collectors.joining());
        softly.assertThat(named).as("shared").contains(HOLDINGS + ".primary", HOLDINGS + ".mirror");
    }

    private static void checkBlocks(SoftAssertions softly, Look walk, Child child) {
        for (String field : List.of("index", "requests", "responses")) {
            softly.assertThat(sum(walk, "reachable", HOLDINGS + "." + field, "native"))
                    .as(field)
                    .isCloseTo(child.step("native-bytes", field), CLOSE);
        }
        for (String type : List.of("DirectByteBuffer", "Deflater")) {
            softly.assertThat(ofType(walk, "awaiting-gc", type, "native"))
                    .as("garbage " + type)
                    .isCloseTo(child.step("native-bytes", type), CLOSE);
        }
    }

    private static void checkKeeper(SoftAssertions softly, Look walk, String kept, String step, long count) {
        softly.assertThat(walk.list("/keepers").stream()
                        .filter(row -> row.text("/kept").equals(kept) && passes(row, step))
                        .mapToLong(row -> row.number("/count"))
                        .sum())
                .as(kept)
                .isCloseTo(count, CLOSE);
    }

    @Test
    void heapsAgreeWithTheRetainedSizesOfADump() throws IOException {
        try (Child child = new Setup(Jdk.current().version(), "G1", WIDE).start()) {
            plant(child);
            Look walk = Look.by("holders", child.pid());
            Path dump = folder.resolve("heap.hprof");
            String jcmd = Jdk.current().tool("jcmd").toString();
            Run.of(List.of(jcmd, String.valueOf(child.pid()), "GC.heap_dump", dump.toString()), Map.of())
                    .succeeded();
            Heap heap = HeapFactory.createHeap(dump.toFile());
            for (String member : List.of("Session", "Tile", "Row", "Page", "Mail", "Screen", "Price", "Callback")) {
                List<?> members =
                        heap.getJavaClassByName(HOLDINGS + "$" + member).getInstances();
                assertThat(sum(walk, "reachable", STEPS.get(member), "heap"))
                        .as(member)
                        .isCloseTo(
                                members.stream()
                                        .mapToLong(each -> ((Instance) each).getRetainedSize())
                                        .sum(),
                                CLOSE);
            }
            for (String field : List.of("sessions", "listeners")) {
                Instance value = (Instance) heap.getJavaClassByName(HOLDINGS).getValueOfStaticField(field);
                assertThat(sum(walk, "reachable", HOLDINGS + "." + field, "heap"))
                        .as(field)
                        .isCloseTo(value.getRetainedSize(), CLOSE);
            }
        }
    }

    @Test
    void noOutputHasAValueFromTheHeap() throws IOException {
        try (Child child = new Setup(Jdk.current().version(), "Serial", "").start()) {
            plant(child);
            Path saved = folder.resolve("saved.json");
            Path page = folder.resolve("page.html");
            Path profile = folder.resolve("profile.pb.gz");
            Run run = Run.tidemark("holders", child.pid(), "--save", saved, "--html", page, "--pprof", profile)
                    .succeeded();
            try (InputStream unzipped = new GZIPInputStream(Files.newInputStream(profile))) {
                for (String output : List.of(
                        run.out() + run.err(),
                        Files.readString(saved),
                        Files.readString(page),
                        new String(unzipped.readAllBytes(), ISO_8859_1))) {
                    assertThat(output).contains("Holdings.sessions").doesNotContain("hunter2", "4111111111111111");
                }
            }
        }
    }

    /** The rows in this state whose paths have a step that contains this text. */
    static List<Look> rows(Look walk, String state, String step) {
        return walk.list("/holders").stream()
                .filter(row -> row.text("/state").equals(state) && (step.isEmpty() || passes(row, step)))
                .toList();
    }

    static long sum(Look walk, String state, String step, String field) {
        return rows(walk, state, step).stream()
                .mapToLong(row -> row.json().path(field).asLong())
                .sum();
    }

    private static long ofType(Look walk, String state, String type, String field) {
        return rows(walk, state, "").stream()
                .filter(row -> row.text("/type").endsWith(type))
                .mapToLong(row -> row.number("/" + field))
                .sum();
    }

    private static boolean passes(Look row, String step) {
        return row.list("/path").stream().anyMatch(each -> each.text("").contains(step));
    }

    private static List<String> contents(List<Look> rows) {
        return rows.stream()
                .map(row -> row.number("/count") + " " + row.text("/type"))
                .toList();
    }

    static String table(Look walk) {
        return Stream.concat(walk.list("/holders").stream(), walk.list("/keepers").stream())
                .filter(row -> row.has("/kept")
                        || Stream.of("heap", "native", "mapped")
                                .anyMatch(field -> row.json().path(field).asLong() > MIB / 4))
                .map(Look::toString)
                .collect(Collectors.joining("\n"));
    }
}
