package dev.tidemark.bench;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Run;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The subjects that only benchmarks use, and that the usual build leaves out. */
final class SubjectModules {
    private SubjectModules() {}

    static void build(String... modules) {
        Path jdk = Jdk.find(25)
                .orElseThrow(() -> new IllegalStateException("these subjects need JDK 25 to build"))
                .home();
        String list = Stream.of(modules).map(module -> "subjects/" + module).collect(Collectors.joining(","));
        Run.of(
                        List.of(
                                "mvn",
                                "-B",
                                "-q",
                                "-f",
                                Checkout.ROOT.toString(),
                                "-Pcases",
                                "-pl",
                                list,
                                "-am",
                                "package"),
                        Map.of("JAVA_HOME", jdk.toString()))
                .succeeded();
    }

    static List<String> command(int jdk, List<String> flags, String module, String main) {
        Path target = Checkout.ROOT.resolve("subjects/" + module + "/target");
        List<String> command =
                new ArrayList<>(List.of(Jdk.find(jdk).orElseThrow().tool("java").toString()));
        command.addAll(flags);
        command.addAll(List.of(
                "-cp", target + "/classes:" + target + "/lib/*", "dev.tidemark.subjects." + module + "." + main));
        return command;
    }
}
