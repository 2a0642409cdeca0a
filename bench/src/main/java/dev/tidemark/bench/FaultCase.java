package dev.tidemark.bench;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Look;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One case of {@code subjects/cases/cases.txt}, which describes the fields. */
record FaultCase(
        String name,
        String method,
        int jdk,
        int rate,
        String verdict,
        String subject,
        List<String> options,
        List<Twin> twins) {
    static final String ZLIB_NG = "TIDEMARK_ZLIB_NG";
    static final String ALONE = "alone";
    static final String IN_HEAP = "in-heap";

    private static final Path FOLDER = Checkout.ROOT.resolve("subjects/cases");
    private static final String PACKAGE = "dev.tidemark.subjects.cases.";
    private static final Pattern FRAME = Pattern.compile("(" + PACKAGE + "\\w+)[\\w$]*\\.[\\w$<>]+:(\\d+)");

    /** Tidemark has no stack for these. */
    private static final Set<String> WITHOUT_A_LINE =
            Set.of("descriptors", "deep-stacks", "attached-threads", "library-copies", "tmpfs-files", "huge-method");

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

    /** The cases with these names, or all of them if there is no name. An unknown name ends the program. */
    static List<FaultCase> named(String... names) throws IOException {
        List<FaultCase> cases = all().stream()
                .filter(each -> names.length == 0 || List.of(names).contains(each.name()))
                .toList();
        if (cases.isEmpty() || cases.size() < names.length) {
            System.err.println("No such case. subjects/cases/cases.txt lists them.");
            System.exit(2);
        }
        return cases;
    }

    private static List<FaultCase> all() throws IOException {
        List<FaultCase> cases = new ArrayList<>();
        for (String line : Files.readAllLines(FOLDER.resolve("cases.txt"))) {
            String[] fields = line.split(" \\| ");
            if (line.startsWith("+ ")) {
                cases.get(cases.size() - 1).twins.add(new Twin(fields[0].substring(2), fields[1], words(fields, 2)));
            } else if (!line.isEmpty() && !line.startsWith("#")) {
                cases.add(new FaultCase(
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

    boolean isNamedBy(Look finding) {
        return Pattern.compile(subject).matcher(finding.text("/subject")).find();
    }

    static boolean hasRemedy(Look finding, Twin twin) {
        return finding.list("/advice").stream().anyMatch(line -> line.text("").contains(twin.advice()));
    }

    boolean hasLineInFindings() {
        return !WITHOUT_A_LINE.contains(name);
    }

    Child start(Twin twin, Path temporary, String... more) {
        List<String> command = new ArrayList<>(
                List.of(Jdk.find(jdk).orElseThrow().tool("java").toString(), "-Djava.io.tmpdir=" + temporary));
        command.addAll(STEADY);
        options.stream().filter(option -> option.startsWith("-")).forEach(command::add);
        command.addAll(twin.options());
        command.addAll(List.of(more));
        String target = FOLDER + "/target/";
        String classPath =
                target + "classes:" + (options.contains("netty41") ? target + "netty41/*:" : "") + target + "lib/*";
        command.addAll(List.of("-cp", classPath, PACKAGE + "Case", method, String.valueOf(rate), twin.remedy()));
        return Child.start(
                command, options.contains("zlib-ng") ? Map.of("LD_PRELOAD", System.getenv(ZLIB_NG)) : Map.of());
    }

    static boolean namesPlantedLine(Look finding) throws IOException {
        return namesPlantedLine(finding.text("/summary") + finding.json().get("evidence"));
    }

    /** Whether the first line of the cases that a text names is one that is marked as planted. */
    private static boolean namesPlantedLine(String text) throws IOException {
        Matcher frame = FRAME.matcher(text);
        while (frame.find()) {
            // That class only has helpers, such as the one that keeps an object.
            if (!frame.group(1).equals(PACKAGE + "Case")) {
                return isPlanted(frame);
            }
        }
        return false;
    }

    /** Whether the innermost line of the cases in any of these stacks is marked as planted. Each has its leaf first. */
    static boolean anyHasPlantedLine(Collection<String> stacks) throws IOException {
        for (String stack : stacks) {
            if (namesPlantedLine(stack)) {
                return true;
            }
        }
        return false;
    }

    private static boolean isPlanted(Matcher frame) throws IOException {
        int line = Integer.parseInt(frame.group(2));
        return line > 0
                && Files.readAllLines(
                                FOLDER.resolve("src/main/java/" + frame.group(1).replace('.', '/') + ".java"))
                        .get(line - 1)
                        .endsWith("// Planted");
    }
}
