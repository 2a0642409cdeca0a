package dev.tidemark.internal.sources.history;

import dev.tidemark.internal.diagnosis.Diagnosis;
import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.tracker.Ending;
import dev.tidemark.internal.tracker.Tracking;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes one history of several. Those of one moment become a course, or fill in what a recording lacks. */
public final class Merger {
    private final History.Builder draft = new History.Builder();

    private final boolean several;

    /** Whether the merged times are real. Otherwise they only give the order of the files. */
    private final boolean timesAgree;

    private Merger(boolean several, boolean timesAgree) {
        this.timesAgree = timesAgree;
        this.several = several;
    }

    /** The order given counts unless each part has a time. */
    public static History merge(List<History> parts) {
        if (parts.size() == 1) {
            return parts.get(0);
        }
        List<History> recordings = inOrder(
                parts.stream().filter(part -> !part.timelines().isEmpty()).toList());
        List<History> moments = inOrder(
                parts.stream().filter(part -> part.timelines().isEmpty()).toList());
        Merger merger = new Merger(
                ofSeveralProcesses(parts) || wasRestarted(recordings), !recordings.isEmpty() || haveOwnTimes(moments));
        moments.forEach(merger::take);
        recordings.forEach(merger::take);
        if (recordings.isEmpty()) {
            merger.lineUp(moments);
        } else {
            merger.join(merger.several ? lastRun(recordings) : recordings);
        }
        merger.placeMoments(moments, recordings);
        if (merger.several) {
            merger.draft.pid = null;
            merger.draft.severalProcesses = true;
            merger.draft.notes.add(
                    "The files are of different processes, so a change between them is a difference, not growth."
                            + (recordings.size() > 1 ? " The timeline and the tables are of the last." : "")
                            + " 'tidemark compare BEFORE AFTER' sets two runs side by side.");
        }
        return merger.draft.build();
    }

    private static boolean ofSeveralProcesses(List<History> parts) {
        List<Long> pids = parts.stream()
                .map(part -> part.about().pid())
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        List<String> marks = parts.stream()
                .map(part -> part.about().mark())
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        long kinds =
                marks.stream().map(mark -> mark.split(" ", 2)[0]).distinct().count();
        return pids.size() > 1 || marks.size() > kinds;
    }

    /** In a container each run has the same pid, and an older recording has no other mark. */
    private static boolean wasRestarted(List<History> recordings) {
        return IntStream.range(1, recordings.size())
                .anyMatch(i -> startsAnew(recordings.get(i - 1), recordings.get(i)));
    }

    private static boolean startsAnew(History earlier, History later) {
        Ending ending = earlier.about().ending();
        Long end = earlier.about().end();
        Tracking tracking = later.tracking();
        boolean gone = ending != null && ending.how() != Ending.How.STOPPED && ending.how() != Ending.How.CUT;
        return ofSeveralProcesses(List.of(earlier, later))
                || (earlier.isDated()
                        && later.isDated()
                        && end != null
                        && (gone
                                ? start(later) > end
                                : tracking != null
                                        && tracking.run().fromStart()
                                        && tracking.run().started().toEpochMilli() > end));
    }

    private static List<History> lastRun(List<History> recordings) {
        int first = recordings.size() - 1;
        while (first > 0 && !startsAnew(recordings.get(first - 1), recordings.get(first))) {
            first--;
        }
        return recordings.subList(first, recordings.size());
    }

    private static List<History> inOrder(List<History> parts) {
        return parts.stream().allMatch(History::timed)
                ? parts.stream().sorted(Comparator.comparingLong(Merger::start)).toList()
                : parts;
    }

    private static long start(History part) {
        return Objects.requireNonNull(part.about().start());
    }

    private static <T> @Nullable T later(@Nullable T earlier, @Nullable T later) {
        return later == null ? earlier : later;
    }

    /** What a later part says replaces what an earlier one did. */
    private void take(History part) {
        History.About about = part.about();
        draft.formats.addAll(part.formats());
        // The kernel calls every JVM "java".
        draft.name = part.formats().contains(History.STATUS)
                ? later(about.name(), draft.name)
                : later(draft.name, about.name());
        draft.pid = later(draft.pid, about.pid());
        draft.jvm = later(draft.jvm, about.jvm());
        // A crash report has no exit status, and does not undo the one that a recording has.
        draft.ending = several
                ? about.ending()
                : draft.ending != null && draft.ending.code() != null
                        ? draft.ending
                        : later(draft.ending, about.ending());
        // What made a JVM write a dump says more than a log's summary does.
        draft.event = draft.exhausted != null && part.background().exhausted() == null
                ? later(about.event(), draft.event)
                : later(draft.event, about.event());
        // The RSS that is shown has to be that of the ledger's process.
        boolean foreign = several && draft.ledger != null && part.ledger() == null;
        draft.rss = foreign ? draft.rss : later(draft.rss, part.levels().rss());
        draft.peakRss = several
                ? (foreign ? draft.peakRss : part.levels().peakRss())
                : Stream.of(draft.peakRss, part.levels().peakRss(), draft.peakRss == null ? null : draft.rss)
                        .filter(Objects::nonNull)
                        .max(Long::compare)
                        .orElse(null);
        draft.limit = later(draft.limit, part.levels().limit());
        draft.maxHeap = later(draft.maxHeap, part.levels().maxHeap());
        draft.ledger = later(draft.ledger, part.ledger());
        part.breakdowns().values().forEach(draft::add);
        draft.tracking = later(draft.tracking, part.tracking());
        draft.stacks = part.stacks().sites().isEmpty() ? draft.stacks : part.stacks();
        draft.allocations = part.allocations().isEmpty() ? draft.allocations : part.allocations();
        draft.cpu = part.cpu().equals(CpuUse.NONE) ? draft.cpu : part.cpu();
        History.Background background = part.background();
        draft.fromJvmStart |= background.fromJvmStart();
        draft.exhausted = later(draft.exhausted, background.exhausted());
        draft.facts = later(draft.facts, background.facts());
        draft.container =
                later(several ? null : draft.container, part.surroundings().container());
        draft.signs = several
                ? part.surroundings().signs()
                : draft.signs.with(part.surroundings().signs());
        if (!background.libraries().isEmpty() || part.isProfiled()) {
            draft.allocator = background.allocator();
            draft.traits = background.traits();
            draft.libraries = background.libraries();
            draft.heapOptions = background.heapOptions();
        }
        if (timesAgree && part.timed()) {
            draft.readings.addAllButCensuses(part.readings());
        }
        // The files of several processes make no one course, so each is diagnosed by itself.
        List<Finding> brought = several
                ? Diagnosis.of(HistoryEvidence.of(part)).findings().stream()
                        .map(finding -> about.pid() == null ? finding : finding.withEvidence(run(about)))
                        .toList()
                : part.findings();
        for (Finding finding : brought) {
            draft.findings.removeIf(old -> old.subject().equals(finding.subject())
                    && old.verdict() == finding.verdict()
                    && !brought.contains(old));
            if (!draft.findings.contains(finding)) {
                draft.findings.add(finding);
            }
        }
        draft.notes.addAll(part.notes());
    }

    /** What has no time on the same clock as the rest counts as taken at the end, or else in the order given. */
    private void placeMoments(List<History> moments, List<History> recordings) {
        Map<List<String>, Long> next = new HashMap<>();
        for (History moment : moments.stream().filter(part -> !part.timed()).toList()) {
            long millis = draft.end != null ? draft.end : next.merge(moment.formats(), 1000L, Long::sum) - 1000;
            draft.readings.addMeters(moment.readings(), millis);
            if (draft.end == null
                    && moment.isProfiled()
                    && moment.formats()
                            .equals(moments.stream()
                                    .filter(History::isProfiled)
                                    .reduce((earlier, later) -> later)
                                    .orElseThrow()
                                    .formats())) {
                draft.readings.addProfile(millis, moment.stacks().sites());
            }
        }
        placeCensuses(moments, recordings);
    }

    private void placeCensuses(List<History> moments, List<History> recordings) {
        recordings.forEach(part -> part.readings().censuses().forEach(draft.readings::add));
        boolean sameClock = timesAgree && recordings.stream().allMatch(History::isDated);
        if (moments.stream()
                        .filter(part -> !part.timed() && part.lastCensus().isPresent())
                        .count()
                > 2) {
            draft.notes.add(
                    "The histograms have no times, so they count in the order given. A shell puts 10 before 2.");
        }
        long next = Objects.requireNonNullElse(draft.end, 0L);
        for (History moment : moments) {
            for (Census census : moment.readings().censuses()) {
                draft.readings.add(sameClock && moment.timed() ? census : new Census(next, census.holders()));
                next += 1000;
            }
        }
    }

    private static String run(History.About about) {
        Long end = about.end();
        Ending ending = about.ending();
        return "This is of pid " + about.pid()
                + (end == null
                        ? "."
                        : ", which was "
                                + (ending != null && ending.how() == Ending.How.KILLED ? "killed" : "last seen")
                                + " at " + Instant.ofEpochSecond(end / 1000) + ".");
    }

    private void join(List<History> recordings) {
        draft.start = recordings.get(0).about().start();
        draft.end = recordings.stream()
                .map(part -> part.about().end())
                .filter(Objects::nonNull)
                .max(Long::compare)
                .orElse(null);
        recordings.forEach(part -> part.timelines().forEach((topic, timeline) -> {
            if (topic != Topic.CPU || part.cpu().inCores() == draft.cpu.inCores()) {
                timeline.points().forEach(point -> draft.add(topic, point.millis(), point.values()));
            }
        }));
        draft.ledger = later(
                draft.ledger,
                recordings.stream()
                        .map(History::ledger)
                        .filter(Objects::nonNull)
                        .max(Comparator.comparingLong(History.LedgerAt::rss))
                        .orElse(null));
        if (recordings.stream().filter(part -> !part.cpu().threads().isEmpty()).count() > 1) {
            draft.notes.add("CPU and allocation by thread are from the last recording alone.");
        }
    }

    private static boolean haveOwnTimes(List<History> moments) {
        return moments.stream().allMatch(History::timed)
                && moments.stream().map(Merger::start).distinct().count() == moments.size();
    }

    private void lineUp(List<History> moments) {
        boolean timed = timesAgree;
        draft.start = timed ? start(moments.get(0)) : null;
        draft.end = timed ? start(moments.get(moments.size() - 1)) : null;
        lineUp(
                moments,
                timed,
                Topic.RSS,
                part -> Optional.ofNullable(part.levels().rss()).map(rss -> Map.of(Topic.RSS.id(), rss)));
        lineUp(
                moments,
                timed,
                Topic.LEDGER,
                part -> Optional.ofNullable(part.ledger())
                        .map(at -> at.ledger().byKind())
                        .or(() -> Optional.ofNullable(
                                        draft.ledger == null ? part.breakdowns().get(Breakdown.Origin.MALLOC) : null)
                                .map(Breakdown::asRows)));
        if (moments.stream()
                        .flatMap(part -> part.nmt().stream())
                        .map(Breakdown::source)
                        .distinct()
                        .count()
                == 1) {
            lineUp(moments, timed, Topic.NMT, part -> part.nmt().map(Breakdown::committed));
        }
    }

    private void lineUp(
            List<History> moments, boolean timed, Topic topic, Function<History, Optional<Map<String, Long>>> values) {
        List<History> all =
                moments.stream().filter(part -> values.apply(part).isPresent()).toList();
        // A status beside a map is of the same moment, and no later reading.
        List<History> having = all.stream().allMatch(part -> part.formats().contains(History.STATUS))
                ? all
                : all.stream()
                        .filter(part -> !part.formats().contains(History.STATUS))
                        .toList();
        if (!timed && having.size() > 2) {
            draft.notes.add("The readings have no times, so they count in the order given. A shell puts 10 before 2.");
        }
        for (int i = 0; having.size() > 1 && i < having.size(); i++) {
            draft.add(
                    topic,
                    timed ? start(having.get(i)) : 1000L * i,
                    values.apply(having.get(i)).orElseThrow());
        }
    }
}
