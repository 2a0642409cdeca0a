package dev.tidemark.internal.diagnosis.wording;

import dev.tidemark.internal.diagnosis.catalogue.Catalogue;
import dev.tidemark.internal.diagnosis.catalogue.UserCode;
import java.util.List;
import java.util.stream.Stream;

/** Chooses the one step of a path that the user can act on. */
final class HolderPlace {
    private HolderPlace() {}

    /**
     * That is the user's own field that is nearest to the pile, or else the nearest of a library, or else the root. A library that is
     * in no list looks like the user's own, so the project that counts is that of the first such field after a known library's.
     */
    static String of(List<String> path) {
        String place = path.isEmpty() ? "" : path.get(0);
        String project = null;
        boolean afterLibrary = false;
        for (String step : path.stream().filter(HolderPlace::isField).toList()) {
            if (Catalogue.isLibraryClass(step)) {
                place = project == null ? step : place;
                afterLibrary = true;
            } else if (HolderPaths.isOwn(step)) {
                project = project == null || afterLibrary ? UserCode.project(step) : project;
                place = project.equals(UserCode.project(step)) ? step : place;
                afterLibrary = false;
            }
        }
        return place;
    }

    /** Whether a step is a field that is in somebody's source. The compiler makes those that have what a closure captures. */
    static boolean isField(String step) {
        return !step.contains(" ")
                && HolderPaths.name(step).contains(".")
                && Stream.of("$$Lambda", ".this$", ".val$").noneMatch(step::contains);
    }
}
