package dev.tidemark.bench;

import dev.tidemark.harness.Look;
import java.io.IOException;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** How well one answer of Tidemark's fits the truth of a case. {@code docs/score.md} has the rules in words. */
enum Score {
    RIGHT,
    PARTLY,
    SILENT,
    WRONG;

    private static final Set<String> ALARMS = Set.of("leak", "suspect");

    /** The other verdicts are about limits and the allocator, which every case has. */
    private static final Set<String> BLAMING = Set.of("leak", "suspect", "cache", "awaiting-gc");

    /** These subjects say where the memory is, and blame no library or API. */
    private static final Pattern NAMES_NOBODY = Pattern.compile(
            "malloc|blocks of .*|anonymous mappings|mappings|direct buffers|the JVM's own malloc|native memory.*|RSS");

    static Score ofLook(FaultCase subject, Look report) throws IOException {
        return of(subject, report, false);
    }

    static Score ofWatch(FaultCase subject, Look report) throws IOException {
        return of(subject, report, true);
    }

    static Stream<Look> alarms(Look report) {
        return report.list("/findings").stream().filter(finding -> ALARMS.contains(finding.text("/verdict")));
    }

    static String title(Look finding) {
        return finding.text("/verdict") + ": " + finding.text("/subject");
    }

    /** One wrong finding makes the answer wrong. A leak that is also called a cache is partly right. Otherwise the best finding counts. */
    private static Score of(FaultCase subject, Look report, boolean watched) throws IOException {
        Set<Score> scores = EnumSet.noneOf(Score.class);
        boolean cache = false;
        for (Look finding : report.list("/findings")) {
            if (isCacheWithTheRemedy(subject, finding)) {
                cache = true;
            } else if (BLAMING.contains(finding.text("/verdict"))) {
                scores.add(ofFinding(subject, finding, watched));
            }
        }
        // One look cannot see growth, and says so. A watch can, so neither an all-clear nor a cache alone is right of
        // it.
        boolean missed = watched
                && scores.isEmpty()
                && (cache || report.json().path("allClear").asBoolean());
        if (missed || scores.contains(WRONG)) {
            return WRONG;
        }
        return cache ? PARTLY : scores.stream().findFirst().orElse(SILENT);
    }

    /** Whether a finding calls leaked memory a cache, but names its library and says what to do if it grows. */
    private static boolean isCacheWithTheRemedy(FaultCase subject, Look finding) {
        return subject.verdict().equals("leak")
                && finding.text("/verdict").equals("cache")
                && subject.isNamedBy(finding)
                && FaultCase.hasRemedy(finding, subject.twins().get(0));
    }

    private static Score ofFinding(FaultCase subject, Look finding, boolean watched) throws IOException {
        String verdict = finding.text("/verdict");
        boolean named = subject.isNamedBy(finding);
        if (!named && !NAMES_NOBODY.matcher(finding.text("/subject")).matches()) {
            return WRONG;
        } else if (verdict.equals(subject.verdict())
                || (!watched && verdict.equals("suspect") && subject.verdict().equals("leak"))) {
            // One look cannot see growth, so "suspect" is all that it can say of a leak that is still held.
            return named && (!watched || FaultCase.namesPlantedLine(finding)) ? RIGHT : PARTLY;
        }
        return verdict.equals("suspect") ? PARTLY : WRONG;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
