package dev.tidemark.internal.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.ThreadKind;
import dev.tidemark.internal.cpu.ThreadKinds;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Names as JDK 26 and later give them to the kernel. */
class ThreadPatternsTest {
    private static String cutInTheMiddle(String name) {
        byte[] bytes = name.getBytes(UTF_8);
        return bytes.length <= 15
                ? name
                : new String(bytes, 0, 7, UTF_8) + ".." + new String(bytes, bytes.length - 6, 6, UTF_8);
    }

    private static Set<String> patterns(List<String> names, boolean known) {
        Map<Long, String> kernel = new HashMap<>();
        Map<Long, String> full = new HashMap<>();
        for (String name : names) {
            full.put((long) kernel.size(), name);
            kernel.put((long) kernel.size(), cutInTheMiddle(name));
        }
        return Set.copyOf(ThreadPatterns.of(kernel, known ? full : Map.of()).values());
    }

    @Property(seed = "7")
    void aNameFitsWhatEitherCutLeavesOfIt(
            @ForAll @StringLength(max = 30) @Chars({'a', 'b', '.', '1', 'é', '語'}) String name) {
        byte[] bytes = name.getBytes(UTF_8);
        KernelName kept = KernelName.of(cutInTheMiddle(name));
        assertThat(kept.fits(name)).isTrue();
        assertThat(kept.fits("x" + name)).isFalse();
        assertThat(KernelName.of(new String(bytes, 0, Math.min(15, bytes.length), UTF_8))
                                .fits(name)
                        || name.contains(".."))
                .isTrue();
    }

    @Property(seed = "7", tries = 200)
    void aPoolHasOnePatternWhateverItsNumbers(
            @ForAll @Size(min = 1, max = 20) List<@IntRange(min = 1, max = 20_000) Integer> numbers) {
        List<String> names = numbers.stream()
                .map(number -> "pool-" + (1 + number / 7) + "-thread-" + (1 + number % 300))
                .toList();
        assertThat(patterns(names, false))
                .singleElement()
                .asString()
                .startsWith("pool-*")
                .endsWith("-*");
        assertThat(patterns(names, true)).containsExactly("pool-*-thread-*");
    }

    @Test
    void poolsThatStartAlikeStayApart() {
        List<String> names = List.of(
                "http-nio-8080-exec-1",
                "http-nio-8080-exec-200",
                "http-nio-8080-Poller",
                "pool-1-thread-1",
                "pool-77-thread-12");
        assertThat(patterns(names, false)).containsOnly("http-ni..exec-*", "http-ni..Poller", "pool-*-thread-*");
    }

    @ParameterizedTest
    @CsvSource({
        "C2 CompilerThread11, COMPILER",
        "G1 Refinement Workers#0, GC",
        "ZWorkerYoung#100, GC",
        "StringDedupThread, GC",
        "VM Periodic Task Thread, VM",
        "Monitor Deflation Thread, VM",
        "Signal Dispatcher, JAVA"
    })
    void theJvmsOwnAreCompleted(String name, ThreadKind kind) {
        assertThat(JvmThreadNames.complete(cutInTheMiddle(name))).isEqualTo(name);
        assertThat(ThreadKinds.of(cutInTheMiddle(name), ThreadKind.JAVA)).isEqualTo(kind);
    }

    @Test
    void aWholeNameIsNotTakenForOneOfTheJvms() {
        assertThat(ThreadKinds.of("Monitor health Thread", ThreadKind.JAVA)).isEqualTo(ThreadKind.JAVA);
    }
}
