package dev.tidemark.cli.html;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.cli.common.ReplayAnswer;
import dev.tidemark.cli.json.Json;
import dev.tidemark.cli.text.ReplaySheets;
import dev.tidemark.cli.text.ReplayText;
import dev.tidemark.internal.replay.Replay;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** A replay as a page, with each allocator's resident memory as a curve. */
final class ReplayPage {
    private static final int THREADS = 40;

    private ReplayPage() {}

    static Page of(ReplayAnswer answer) {
        Replay replay = answer.replay();
        ReplaySheets sheets = new ReplaySheets(answer, THREADS);
        Json drawings = new Json();
        List<String> drawn = new ArrayList<>();
        if (!replay.trials().isEmpty()) {
            drawings.put(
                    "playing",
                    chart(
                            replay,
                            "Resident, as the trace is played",
                            "%",
                            trial -> series(trial, trial.playing(), 100)));
            drawn.add("playing");
        }
        if (!replay.trials().isEmpty() && !replay.settle().isZero()) {
            drawings.put(
                    "settling",
                    chart(replay, "Resident, after its end", " s", trial -> series(trial, trial.settling(), 1)));
            drawn.add("settling");
        }
        return new Page(
                ReplayText.headline(answer.replay()),
                new Page.Lead(
                        null,
                        "",
                        null,
                        List.of(),
                        List.of(answer.advice()
                                .map(ReplayPage::advice)
                                .orElse("With fewer than two allocators, there is nothing to compare.")),
                        ""),
                List.of(
                        Page.Section.of("allocators", "Allocators", drawn, sheets.allocators(), sheets.changes()),
                        Page.Section.of(
                                "summary",
                                "The trace",
                                List.of(),
                                sheets.totals(),
                                sheets.types(true),
                                sheets.threads()),
                        Page.Section.of("virtual", "Virtual memory", List.of(), sheets.virtual(), sheets.mapped())),
                Stream.concat(replay.failures().stream().map(ReplayText::failure), answer.notes().stream())
                        .toList(),
                new Json().put("drawings", drawings).line());
    }

    private static String advice(Replay.Choice advice) {
        return advice.trial() == null
                ? "No real difference. " + advice.summary()
                : "Recommended: " + advice.summary() + "\n" + ReplayAnswer.environment(advice);
    }

    private static Json chart(Replay replay, String title, String axis, Function<Replay.Trial, Json> series) {
        return new Json()
                .put("title", title)
                .put("unit", "bytes")
                .put("axis", axis)
                .put("layers", List.of())
                .putAll("lines", replay.trials(), series);
    }

    /** A time is in thousandths of the axis's unit. */
    private static Json series(Replay.Trial trial, List<Replay.CurvePoint> points, int scale) {
        return new Json()
                .put("name", trial.name())
                .put("times", points.stream().map(point -> point.at() * scale).toList())
                .put(
                        "values",
                        points.stream().map(point -> point.resident() / KIB).toList());
    }
}
