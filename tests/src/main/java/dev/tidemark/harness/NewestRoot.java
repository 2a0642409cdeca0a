package dev.tidemark.harness;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The root that {@code .ci/newest-root} makes, in which a subject runs as in a container of the newest Debian. */
public final class NewestRoot {
    private static final Path FOLDER = Path.of(Objects.requireNonNullElse(
            System.getenv("TIDEMARK_NEWEST_ROOT"), System.getProperty("user.home") + "/.cache/tidemark/newest"));

    /** Its mounts are its own, and end with it. The checkout and {@code /tmp} keep their paths. */
    private static final String MOUNT = """
            root=$1 checkout=$2 && shift 2 && mount --bind "$root" "$root" || exit
            for folder in /dev /proc /sys /tmp "$checkout"; do
                mkdir -p "$root$folder" && mount --rbind "$folder" "$root$folder" || exit
            done
            """;

    private NewestRoot() {}

    public static boolean has(int version) {
        return Files.isExecutable(Path.of(FOLDER + jdk(version).tool("java").toString()));
    }

    private static Jdk jdk(int version) {
        String architecture = System.getProperty("os.arch").replace("aarch64", "arm64");
        return new Jdk(version, Path.of("/usr/lib/jvm/java-" + version + "-openjdk-" + architecture));
    }

    public static Child start(int version, String... flags) {
        return start("cd \"$root\" && pivot_root . old && exec \"$@\"", version, flags);
    }

    /** The kernel then names its mapped files as they are seen from outside. */
    public static Child startInChroot(int version, String... flags) {
        return start("exec chroot \"$root\" \"$@\"", version, flags);
    }

    private static Child start(String enter, int version, String... flags) {
        List<String> command = new ArrayList<>(List.of(
                "unshare", "--mount", "sh", "-c", MOUNT + enter, "sh", FOLDER.toString(), Checkout.ROOT.toString()));
        command.addAll(Child.command(jdk(version), flags));
        return Child.start(command, Map.of("PATH", System.getenv("PATH") + ":/usr/sbin:/sbin"));
    }
}
