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
        List<List<Long>> paths = new ArrayList<>();
        for (Profile.ProfileSample sample : profile.samples().stream()
                .filter(each -> bytes.applyAsLong(each) > 0)
                .sorted(Comparator.comparingLong(bytes).reversed())
                .limit(MAX_PATHS)
                .toList()) {
            List<Long> path = new ArrayList<>(List.of(bytes.applyAsLong(sample)));
            for (Frame frame : sample.path()) {
                String name = (path.size() == 1 ? "o" : frame instanceof Frame.Native ? "n" : "j")
                        + Style.plain(Profile.name(frame));
                path.add((long) names.computeIfAbsent(
                        name.substring(0, Math.min(MAX_NAME, name.length())), key -> names.size()));
            }
            paths.add(path);
        }
        if (!paths.isEmpty()) {
            views.add(new Json().put("title", title).put("about", about).put("paths", paths));
        }
        return this;
    }

    Optional<Json> json() {
        return Optional.of(new Json()
                        .put("views", views)
                        .put("names", List.copyOf(names.keySet()))
                        .put("legend", legend))
                .filter(json -> !views.isEmpty());
    }
}
