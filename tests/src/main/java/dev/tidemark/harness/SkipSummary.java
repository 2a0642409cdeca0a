package dev.tidemark.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;
import org.xml.sax.SAXException;

/** Says at the end of a build which tests it skipped, and what would enable them. */
public final class SkipSummary {
    private static final Pattern NEED = Pattern.compile("needs (.+)");
    private static final String ADVICE = """
        On Debian, .ci/run installs the tools. A JDK can also be in /usr/lib/jvm, or be named in TIDEMARK_JDK8 and so on.
        """;
    private static final int SUITES_SHOWN = 3;

    private SkipSummary() {}

    /** Takes the start of the build, since older reports are those of other builds. */
    public static void main(String[] arguments) throws IOException, ParserConfigurationException, SAXException {
        System.out.print(of(Checkout.ROOT, Instant.parse(arguments[0])));
    }

    /** Reads Surefire's reports, and the files in which {@code native/check} has the need of each run that it skipped. */
    public static String of(Path root, Instant start) throws IOException, ParserConfigurationException, SAXException {
        Map<String, List<String>> suitesByNeed = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (Path file : files(root, "native/target/tests*/skipped", start)) {
            for (String need : Files.readAllLines(file)) {
                suitesByNeed.computeIfAbsent(need, key -> new ArrayList<>()).add("native/check");
            }
        }
        for (Path file : files(root, "**/target/surefire-reports/TEST-*.xml", start)) {
            String suite = file.getFileName().toString().replaceAll(".*\\.(.+)\\.xml", "$1");
            NodeList skipped = DocumentBuilderFactory.newInstance()
                    .newDocumentBuilder()
                    .parse(file.toFile())
                    .getElementsByTagName("skipped");
            for (int i = 0; i < skipped.getLength(); i++) {
                suitesByNeed
                        .computeIfAbsent(need((Element) skipped.item(i)), key -> new ArrayList<>())
                        .add(suite);
            }
        }
        int total = suitesByNeed.values().stream().mapToInt(List::size).sum();
        return total == 0
                ? ""
                : suitesByNeed.entrySet().stream()
                        .map(each -> line(each.getKey(), each.getValue()))
                        .collect(Collectors.joining("", "Skipped tests: " + total + ". They need:\n", ADVICE));
    }

    private static List<Path> files(Path root, String glob, Instant start) throws IOException {
        var wanted = root.getFileSystem().getPathMatcher("glob:" + glob);
        // The deepest are those of a module in a folder, such as subjects/basic.
        try (Stream<Path> found = Files.find(
                root,
                5,
                (file, attributes) -> wanted.matches(root.relativize(file))
                        && !attributes.lastModifiedTime().toInstant().isBefore(start))) {
            return found.toList();
        }
    }

    /** A disabled test has its reason in an attribute, and one whose assumption failed has it in the text. */
    private static String need(Element skipped) {
        Matcher need = NEED.matcher(skipped.getAttribute("message") + "\n" + skipped.getTextContent());
        return need.find() ? need.group(1) : "something that they do not name";
    }

    private static String line(String need, List<String> suites) {
        List<String> names = suites.stream().distinct().sorted().toList();
        int more = names.size() - SUITES_SHOWN;
        return "%5d  %s (%s%s)\n"
                .formatted(
                        suites.size(),
                        need,
                        names.stream().limit(SUITES_SHOWN).collect(Collectors.joining(", ")),
                        more > 0 ? " and " + more + " more" : "");
    }
}
