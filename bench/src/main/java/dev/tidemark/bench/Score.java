package dev.tidemark.bench;

import dev.tidemark.harness.Look;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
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

    /** These subjects say where the memory is, and blame no library or API. */
    private static final Pattern NAMES_NOBODY = Pattern.compile("malloc.*|.*blocks of .*|unattributed.*|RSS");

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

    private static Score of(FaultCase subject, Look report, boolean watched) throws IOException {
        if (alarms(report).anyMatch(finding -> !subject.isNamedBy(finding) && !namesNobody(finding))) {
            return WRONG;
        }
        Score best = WRONG;
        List<Look> findings = report.list("/findings").stream()
                .filter(finding -> subject.isNamedBy(finding) || namesNobody(finding))
                .toList();
        for (Look finding : findings) {
            best = Collections.min(List.of(best, ofFinding(subject, finding, watched)));
        }
        // The all-clear of one look says that it does not cover growth, and that of a watch does cover it.
        boolean falseAllClear = watched && report.json().path("allClear").asBoolean();
        return findings.isEmpty() && !falseAllClear ? SILENT : best;
    }

    private static Score ofFinding(FaultCase subject, Look finding, boolean watched) throws IOException {
        String verdict = finding.text("/verdict");
        if (!verdict.equals(subject.verdict()) && !verdict.equals("suspect")) {
            return WRONG;
        }
        // One look cannot see growth, so "suspect" is all that it can say of a leak that is still held.
        boolean exact = verdict.equals(subject.verdict())
                || (!watched && subject.verdict().equals("leak"));
        return exact && subject.isNamedBy(finding) && (!watched || FaultCase.namesPlantedLine(finding))
                ? RIGHT
                : PARTLY;
    }

    private static boolean namesNobody(Look finding) {
        return NAMES_NOBODY.matcher(finding.text("/subject")).matches();
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
