package dev.tidemark.cli.html;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.cli.json.Json;
import dev.tidemark.cli.text.CompareSheets;
import dev.tidemark.cli.text.Headline;
import dev.tidemark.internal.sources.compare.Comparison;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.Timeline;
import dev.tidemark.internal.sources.history.Topic;
import java.util.List;
import java.util.stream.Stream;

/** A comparison as a page, with a flame graph of the differences. */
final class ComparePage {
    private static final int MOST_LINES = 40;
    private static final String RSS = "rss";

    private ComparePage() {}

    static Page of(String before, String after, Comparison comparison) {
        CompareSheets sheets = new CompareSheets(comparison, MOST_LINES);
        Json flames = flames(comparison.before().history(), comparison.after().history())
                .json()
                .orElse(null);
        Json chart = Stream.of(comparison.before(), comparison.after())
                        .allMatch(run ->
                                run.history().timeline(Topic.RSS).points().size() > 1)
                ? chart(comparison)
                : null;
        List<Page.Section> sections = Stream.of(
                        new Page.Section(
                                "memory", "Resident memory", chart == null ? List.of() : List.of(RSS), List.of()),
                        new Page.Section(
                                "stacks", "What changed", flames == null ? List.of() : List.of(Flames.NAME), List.of()),
                        new Page.Section("accounts", "Side by side", List.of(), sheets.sheets()))
                .filter(section ->
                        !section.drawings().isEmpty() || !section.sheets().isEmpty())
                .toList();
        return new Page(
                new Headline(
                        before + " against " + after,
                        "",
                        List.of(
                                "Before: " + CompareSheets.about(before, comparison.before()),
                                "After: " + CompareSheets.about(after, comparison.after()))),
                new Page.Lead(
                        null,
                        sheets.summary(),
                        null,
                        List.of(
                                new Page.Group("New", false, comparison.introduced()),
                                new Page.Group("Fixed", true, comparison.fixed()),
                                new Page.Group("Still there", false, comparison.remaining()),
                                new Page.Group(
                                        "No longer found, but the later file does not show that it is gone",
                                        false,
                                        comparison.unconfirmed())),
                        comparison.cautions(),
                        ""),
                sections,
                List.of(),
                new Json()
                        .put("drawings", new Json().put(Flames.NAME, flames).put(RSS, chart))
                        .line());
    }

    private static Flames flames(History before, History after) {
        Profile earlier = Profile.of(before.stacks().sites());
        Profile later = Profile.of(after.stacks().sites());
        return new Flames("Red has more than before, and blue less.")
                .difference("Stacks", "What each stack held at the end.", earlier, later, Profile.ProfileSample::live)
                .difference(
                        "At the peak",
                        "What each stack held when all tracked memory was at its highest.",
                        earlier,
                        later,
                        Profile.ProfileSample::atPeak)
                .difference(
                        "Holders",
                        "Heap and native memory, by who held it.",
                        holders(before),
                        holders(after),
                        Profile.ProfileSample::live)
                .difference(
                        "Rows",
                        "The ledger, or else the categories.",
                        Profile.ofRows(before),
                        Profile.ofRows(after),
                        Profile.ProfileSample::live);
    }

    private static Profile holders(History history) {
        return new Profile(history.lastCensus().stream()
                .flatMap(census -> HoldersPage.branches(census).stream())
                .map(branch -> new Profile.ProfileSample(
                        HoldersPage.frames(branch), branch.heap() + branch.outsideHeap(), 0, 0))
                .toList());
    }

    private static Json chart(Comparison comparison) {
        return new Json()
                .put("title", "RSS, from the start of each run")
                .put("unit", "bytes")
                .put("axis", " s")
                .put("layers", List.of())
                .put(
                        "lines",
                        List.of(
                                line("before", comparison.before().history()),
                                line("after", comparison.after().history())));
    }

    private static Json line(String name, History history) {
        Timeline rss = history.timeline(Topic.RSS);
        return new Json()
                .put("name", name)
                .put(
                        "times",
                        rss.points().stream()
                                .map(point -> point.millis() - rss.first().millis())
                                .toList())
                .put(
                        "values",
                        rss.points().stream().map(point -> point.total() / KIB).toList());
    }
}
