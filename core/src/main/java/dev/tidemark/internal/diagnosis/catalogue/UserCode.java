package dev.tidemark.internal.diagnosis.catalogue;

import dev.tidemark.internal.tracker.Frame;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Tells the user's own frames from those of the JDK and of libraries, by package. */
final class UserCode {
    private static final List<String> JDK = List.of("java.", "javax.", "jdk.", "sun.", "com.sun.", "jakarta.");

    private static final List<String> LIBRARIES = List.of(
            "io.netty.",
            "io.grpc.",
            "io.vertx.",
            "io.quarkus.",
            "io.micronaut.",
            "reactor.",
            "akka.",
            "scala.",
            "kotlin.",
            "kotlinx.",
            "groovy.",
            "clojure.",
            "okio.",
            "okhttp3.",
            "org.apache.",
            "org.eclipse.",
            "org.springframework.",
            "org.hibernate.",
            "org.jboss.",
            "org.glassfish.",
            "org.rocksdb.",
            "org.sqlite.",
            "org.xerial.",
            "org.bytedeco.",
            "org.lwjgl.",
            "org.agrona.",
            "org.conscrypt.",
            "net.jpountz.",
            "com.github.luben.",
            "com.google.",
            "com.fasterxml.",
            "com.zaxxer.",
            "ch.qos.");

    /** Under these, the third part of a package names the project. */
    private static final List<String> HOSTS =
            List.of("com.github.", "io.github.", "org.apache.", "com.google.", "org.eclipse.");

    private UserCode() {}

    /**
     * The first frame from the main class's own project, else the first that is in no known library, else the first that
     * is not the JDK's. A native method's project counts as a library if other code calls it.
     *
     * @param main the main class; a jar's name tells nothing
     */
    static Optional<Frame.Java> firstFrame(List<Frame> frames, String main) {
        List<Frame.Java> outside = new ArrayList<>();
        String binding = null;
        for (Frame frame : frames) {
            if (frame instanceof Frame.Java java) {
                binding = binding == null ? project(java.name()) : binding;

                if (!java.name().isEmpty() && !startsWithAny(java.name(), JDK)) {
                    outside.add(java);
                }
            }
        }
        String bound = binding;
        String own = project(main.substring(main.lastIndexOf('/') + 1) + ".main");
        List<Predicate<Frame.Java>> choices = List.of(
                frame -> frame.line() > 0 && project(frame.name()).equals(own) && !startsWithAny(own, LIBRARIES),
                frame -> !startsWithAny(frame.name(), LIBRARIES)
                        && !project(frame.name()).equals(bound),
                frame -> frame.line() > 0 && !startsWithAny(frame.name(), LIBRARIES),
                frame -> project(frame.name()).equals(own),
                frame -> !startsWithAny(frame.name(), LIBRARIES),
                frame -> !project(frame.name()).equals(bound),
                frame -> true);
        return choices.stream()
                .flatMap(choice -> outside.stream().filter(choice).limit(1))
                .findFirst();
    }

    private static boolean startsWithAny(String name, List<String> prefixes) {
        return prefixes.stream().anyMatch(name::startsWith);
    }

    /** The leading parts of a method's package, with a last dot. */
    private static String project(String method) {
        String[] parts = method.split("\\.");
        int count = Math.max(0, Math.min(parts.length - 2, startsWithAny(method, HOSTS) ? 3 : 2));
        return String.join(".", Arrays.copyOf(parts, count)) + ".";
    }
}
