package dev.tidemark.cli.html;

import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.json.Json;
import dev.tidemark.internal.tracker.Frame;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The data of a flame graph, which has a view for each thing that it can show. */
final class Flames {
    /** The name of the drawing in a page's data. */
    static final String NAME = "flames";

    private static final int MAX_PATHS = 1_000;
    private static final int MAX_NAME = 200;

    private final String legend;
    private final Map<String, Integer> names = new LinkedHashMap<>();
    private final List<Json> views = new ArrayList<>();

    /** The legend says what the colours mean. */
    Flames(String legend) {
        this.legend = legend;
    }

    /** Adds a view, unless it would be empty. A path is its bytes, and then the index of each frame's name, which starts with a letter for its kind. */
    Flames view(String title, String about, Profile profile, ToLongFunction<Profile.ProfileSample> bytes) {
        List<List<Long>> paths = profile.samples().stream()
                .filter(each -> bytes.applyAsLong(each) > 0)
                .sorted(Comparator.comparingLong(bytes).reversed())
                .limit(MAX_PATHS)
                .map(sample -> Stream.concat(
                                Stream.of(bytes.applyAsLong(sample)), indexes(sample.path(), true).stream())
                        .toList())
                .toList();
        if (!paths.isEmpty()) {
            views.add(new Json().put("title", title).put("about", about).put("paths", paths));
        }
        return this;
    }

    /** Adds a view of two runs, unless one has nothing. A path is as wide as it is in the run where it has more. Its frames have no lines, which a change moves. */
    Flames difference(
            String title, String about, Profile before, Profile after, ToLongFunction<Profile.ProfileSample> bytes) {
        List<Map<List<Long>, Long>> runs = Stream.of(before, after)
                .map(run -> run.samples().stream()
                        .filter(each -> bytes.applyAsLong(each) > 0)
                        .sorted(Comparator.comparingLong(bytes).reversed())
                        .limit(MAX_PATHS)
                        .collect(Collectors.groupingBy(
                                sample -> indexes(sample.path(), false), Collectors.summingLong(bytes))))
                .toList();
        List<List<Long>> all =
                runs.stream().flatMap(run -> run.keySet().stream()).distinct().toList();
        if (runs.stream().noneMatch(Map::isEmpty)) {
            views.add(new Json()
                    .put("title", title)
                    .put("about", about)
                    .put(
                            "paths",
                            all.stream()
                                    .map(path -> Stream.concat(
                                                    Stream.of(Math.max(
                                                            runs.get(0).getOrDefault(path, 0L),
                                                            runs.get(1).getOrDefault(path, 0L))),
                                                    path.stream())
                                            .toList())
                                    .toList())
                    .put(
                            "before",
                            all.stream()
                                    .map(path -> runs.get(0).getOrDefault(path, 0L))
                                    .toList())
                    .put(
                            "after",
                            all.stream()
                                    .map(path -> runs.get(1).getOrDefault(path, 0L))
                                    .toList()));
        }
        return this;
    }

    private List<Long> indexes(List<Frame> path, boolean withLines) {
        List<Long> indexes = new ArrayList<>();
        for (Frame frame : path) {
            String text = Style.plain(withLines && frame instanceof Frame.Java ? frame.text() : Profile.name(frame));
            String name = (indexes.isEmpty() ? "o" : frame instanceof Frame.Native ? "n" : "j")
                    + text.substring(Math.max(0, text.length() - MAX_NAME));
            indexes.add((long) names.computeIfAbsent(name, key -> names.size()));
        }
        return indexes;
    }

    Optional<Json> json() {
        return Optional.of(new Json()
                        .put("views", views)
                        .put("names", List.copyOf(names.keySet()))
                        .put("legend", legend))
                .filter(json -> !views.isEmpty());
    }
}
