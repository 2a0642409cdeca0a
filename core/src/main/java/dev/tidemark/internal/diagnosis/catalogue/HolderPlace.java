package dev.tidemark.internal.diagnosis.catalogue;

import dev.tidemark.internal.holders.Holder;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Chooses the one step of a path that the user can act on. */
public final class HolderPlace {
    /** The package at the start of a class's or a field's name. */
    public static final Pattern PACKAGE = Pattern.compile("^(?:[a-z_][\\w]*+\\.)++(?=[^.a-z])");

    private static final Pattern OF_COLLECTIONS =
            Pattern.compile("java\\.(lang|nio)\\.|java\\.util\\.(?!logging\\.|concurrent\\.CompletableFuture)");

    private HolderPlace() {}

    /**
     * That is the user's own field that is nearest to the pile, or else the nearest of a library, or else a local variable or the root. An object of the JDK that a local variable leads to says more than that variable. A library that is
     * in no list looks like the user's own, so the project that counts is that of the first such field after a known library's.
     */
    public static String of(List<String> path) {
        String place = path.stream()
                .filter(step -> step.startsWith("a local variable in ") || step.equals(Holder.JNI_LOCALS))
                .findFirst()
                .map(local -> insideJdk(path).orElse(local))
                .orElse(path.isEmpty() ? "" : path.get(0));
        String project = null;
        boolean afterLibrary = false;
        for (String step : path.stream().filter(HolderPlace::isField).toList()) {
            if (Catalogue.isLibraryClass(step)) {
                place = project == null ? step : place;
                afterLibrary = true;
            } else if (UserCode.isOwn(step)) {
                project = project == null || afterLibrary ? UserCode.project(step) : project;
                place = project.equals(UserCode.project(step)) ? step : place;
                afterLibrary = false;
            }
        }
        return place;
    }

    /** Whether a step is a field that is in somebody's source. The compiler makes those that have what a closure captures. */
    public static boolean isField(String step) {
        return !step.contains(" ")
                && PACKAGE.matcher(step).replaceFirst("").contains(".")
                && Stream.of("$$Lambda", ".this$", ".val$").noneMatch(step::contains);
    }

    /** Whether a step is in the user's own classes. */
    public static boolean isOwn(String step) {
        return !step.contains(" ") && step.contains(".") && UserCode.isOwn(step);
    }

    /** The last field of a path, if that is the JDK's and belongs to something other than a collection or a thread. */
    public static Optional<String> insideJdk(List<String> path) {
        return path.stream()
                .filter(HolderPlace::isField)
                .reduce((earlier, later) -> later)
                .filter(step ->
                        UserCode.isJdk(step) && !OF_COLLECTIONS.matcher(step).lookingAt());
    }
}
