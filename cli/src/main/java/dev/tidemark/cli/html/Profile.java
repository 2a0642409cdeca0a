package dev.tidemark.cli.html;

import dev.tidemark.cli.common.Style;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.tracker.Frame;
import dev.tidemark.internal.tracker.Site;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A history's memory as stacks, for a flame graph or another viewer. Paths are root first. */
record Profile(List<ProfileSample> samples) {
    Profile {
        samples = List.copyOf(samples);
    }

    record ProfileSample(List<Frame> path, long live, long blocks, long atPeak) {}

    /** Under their owners. The JVM's own mappings would dwarf the rest, and are in the ledger. */
    static Profile of(List<Site> sites) {
        List<ProfileSample> samples = new ArrayList<>();
        for (Site site : sites) {
            List<Frame> path = new ArrayList<>(site.frames());
            path.add(label(site.owner()));
            Collections.reverse(path);
            if (site.isNative()) {
                samples.add(new ProfileSample(path, site.live(), site.blocks(), site.atPeak()));
            }
        }
        return new Profile(samples);
    }

    /** With no stacks, the rows of the ledger or the categories stand in for frames. */
    static Profile of(History history) {
        Profile profile = history.stacks().sites().isEmpty()
                ? ofRows(history)
                : of(history.stacks().sites());
        if (profile.samples.isEmpty() && history.stacks().sites().isEmpty()) {
            throw new Problem(
                    "this has no stacks, ledger or categories to make a profile of",
                    "'tidemark record PID --track' records stacks");
        }
        return profile;
    }

    static Profile ofRows(History history) {
        History.LedgerAt at = history.ledger();
        List<ProfileSample> samples = new ArrayList<>();
        if (at != null) {
            for (Row row : at.ledger().rows()) {
                row.children()
                        .forEach(child ->
                                samples.add(part(child.resident(), row.kind().label(), child.name())));
                samples.add(part(
                        row.resident()
                                - row.children().stream()
                                        .mapToLong(Row.Child::resident)
                                        .sum(),
                        row.kind().label()));
            }
        } else {
            new TreeMap<>(history.breakdowns())
                    .values().stream()
                            .limit(1)
                            .flatMap(breakdown -> breakdown.categories().stream())
                            .forEach(category -> samples.add(
                                    part(category.committed(), category.type().split(" / "))));
        }
        return new Profile(samples);
    }

    private static ProfileSample part(long bytes, String... names) {
        return new ProfileSample(Stream.of(names).map(Profile::label).toList(), bytes, 0, 0);
    }

    private static Frame label(String name) {
        return new Frame.Java(name, 0);
    }

    /** Without the line, so that the calls of one method add up. */
    static String name(Frame frame) {
        return frame.name().isEmpty() ? frame.text() : frame.name();
    }

    /** A line for each path with its live bytes, as flamegraph.pl and speedscope read it. */
    String collapsed() {
        Map<String, Long> lines = new TreeMap<>();
        samples.stream()
                .filter(sample -> sample.live() > 0)
                .forEach(sample -> lines.merge(
                        sample.path().stream()
                                .map(frame -> Style.plain(name(frame)).replace(';', ':'))
                                .collect(Collectors.joining(";")),
                        sample.live(),
                        Long::sum));
        return lines.entrySet().stream()
                .map(line -> line.getKey() + " " + line.getValue() + "\n")
                .collect(Collectors.joining());
    }
}
