package dev.tidemark.tests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What can be checked of the arm64 tarball without an arm64 kernel. */
class Arm64TarballTest {
    private static final int MACHINE_AT = 18;
    private static final byte AARCH64 = (byte) 183;

    @Test
    void itsProgramsAreForArm64UnderTheUsualNames(@TempDir Path folder) throws IOException {
        Path archive = Checkout.ROOT.resolve(
                "dist/target/tidemark-" + System.getProperty("tidemark.version") + "-linux-aarch64.tar.gz");
        Tools.require(Files.exists(archive), "-Prelease -Darm64.jdk=DIR");
        Run.of(List.of("tar", "-xzf", archive.toString(), "-C", folder.toString(), "--strip-components=1"), Map.of())
                .succeeded();
        for (String file : List.of(
                "native/libtidemark.so",
                "native/tidemark-pauser",
                "native/tidemark-player",
                "runtime/bin/java",
                "runtime/lib/server/libjvm.so")) {
            try (InputStream in = Files.newInputStream(folder.resolve(file))) {
                assertThat(in.readNBytes(MACHINE_AT + 1)[MACHINE_AT]).as(file).isEqualTo(AARCH64);
            }
        }
    }
}
