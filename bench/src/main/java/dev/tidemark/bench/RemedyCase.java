package dev.tidemark.bench;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One case of {@code subjects/cases/cases.txt}, which describes the fields. */
record RemedyCase(
        String name,
        String method,
        int jdk,
        int rate,
        String verdict,
        String subject,
        List<String> options,
        List<Twin> twins) {
    static final String ZLIB_NG = "TIDEMARK_ZLIB_NG";

    private static final Path FOLDER = Checkout.ROOT.resolve("subjects/cases");
    private static final String PACKAGE = "dev.tidemark.subjects.cases.";
    private static final Pattern FRAME = Pattern.compile("(" + PACKAGE + "\\w+)\\.[\\w$]+:(\\d+)");

    /** A heap that is all resident, and no optimizing compiler, leave the case as the only thing that makes RSS grow. */
    private static final List<String> STEADY = List.of(
            "-Xms128m",
            "-Xmx128m",
            "-Xmn96m",
            "-XX:+AlwaysPreTouch",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-XX:MaxDirectMemorySize=1g",
            "-Djava.awt.headless=true");

    record Twin(String remedy, String advice, List<String> options) {
        static final Twin NONE = new Twin("", "", List.of());
    }

    static List<RemedyCase> all() throws IOException {
        List<RemedyCase> cases = new ArrayList<>();
        for (String line : Files.readAllLines(FOLDER.resolve("cases.txt"))) {
            String[] fields = line.split(" \\| ");
            if (line.startsWith("+ ")) {
                cases.get(cases.size() - 1).twins.add(new Twin(fields[0].substring(2), fields[1], words(fields, 2)));
            } else if (!line.isEmpty() && !line.startsWith("#")) {
                cases.add(new RemedyCase(
                        fields[0],
                        fields[1],
                        Integer.parseInt(fields[2]),
                        Integer.parseInt(fields[3]),
                        fields[4],
                        fields[5],
                        words(fields, 6),
                        new ArrayList<>()));
            }
        }
        return cases;
    }

    private static List<String> words(String[] fields, int index) {
        return index < fields.length ? List.of(fields[index].split(" ")) : List.of();
    }

    boolean canRun() {
        return Jdk.find(jdk).isPresent() && (!options.contains("zlib-ng") || System.getenv(ZLIB_NG) != null);
    }

    Child start(Twin twin, Path temporary) {
        List<String> command = new ArrayList<>(
                List.of(Jdk.find(jdk).orElseThrow().tool("java").toString(), "-Djava.io.tmpdir=" + temporary));
        command.addAll(STEADY);
        options.stream().filter(option -> option.startsWith("-")).forEach(command::add);
        command.addAll(twin.options());
        String target = FOLDER + "/target/";
        String classPath =
                target + "classes:" + (options.contains("netty41") ? target + "netty41/*:" : "") + target + "lib/*";
        command.addAll(List.of("-cp", classPath, PACKAGE + "Case", method, String.valueOf(rate), twin.remedy()));
        return Child.start(
                command, options.contains("zlib-ng") ? Map.of("LD_PRELOAD", System.getenv(ZLIB_NG)) : Map.of());
    }

    /** Whether the first line of the cases that a text names is one that is marked as planted. */
    static boolean namesPlantedLine(String text) throws IOException {
        Matcher frame = FRAME.matcher(text);
        return frame.find()
                && Files.readAllLines(
                                FOLDER.resolve("src/main/java/" + frame.group(1).replace('.', '/') + ".java"))
                        .get(Integer.parseInt(frame.group(2)) - 1)
                        .endsWith("// Planted");
    }
}
