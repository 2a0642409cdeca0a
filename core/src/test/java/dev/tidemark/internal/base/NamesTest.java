package dev.tidemark.internal.base;

import static dev.tidemark.internal.base.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tidemark.internal.runtime.ThreadPatterns;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NamesTest {
    @ParameterizedTest
    @CsvSource({
        "pool-12-thread-3, pool-*-thread-*",
        "http-nio-10.0.0.7-8080-exec-12, http-nio-*-*-exec-*",
        "G1 Conc#0, G1 Conc#*",
        "C2 CompilerThread0, C2 CompilerThread*",
        "/data/0b9e4c1a-7f3d-4e2b-9a1c-5d6e7f8a9b0c/seg_5.dat, /data/*/seg_*.dat",
        "/tmp/cache-9fe3ab01c2.bin, /tmp/cache-*.bin",
        "deadbeef-facade, deadbeef-facade"
    })
    void numbersAndIdsFold(String name, String pattern) {
        assertThat(Names.pattern(name)).isEqualTo(pattern);
    }

    @Test
    void cutThreadNamesJoinTheirPool() {
        Map<Long, String> kernel = Map.of(
                1L, "pool-1-thread-1", 2L, "pool-10-thread-", 3L, "pool-1000-threa", 4L, "Signal Dispatch", 5L, "pool");
        assertThat(ThreadPatterns.of(kernel, Map.of()))
                .isEqualTo(Map.of(
                        1L,
                        "pool-*-thread-*",
                        2L,
                        "pool-*-thread-*",
                        3L,
                        "pool-*-thread-*",
                        4L,
                        "Signal Dispatch*",
                        5L,
                        "pool"));
    }

    @Test
    void fullNamesThatHoldDataStayOneGroup() {
        Map<Long, String> full = LongStream.range(0, 20)
                .boxed()
                .collect(Collectors.toMap(tid -> tid, tid -> "OkHttp https://" + (char) ('g' + tid)));
        Map<Long, String> kernel =
                full.keySet().stream().collect(Collectors.toMap(tid -> tid, tid -> "OkHttp https://"));
        assertThat(Set.copyOf(ThreadPatterns.of(kernel, full).values())).containsExactly("OkHttp https://*");
    }

    @Property(seed = "7")
    void sizesReadBackToWhatTheyWere(@ForAll @LongRange(min = -(1L << 50), max = 1L << 50) long bytes) {
        assertThat(Sizes.count(bytes)).isEqualTo(String.format(Locale.US, "%,d", bytes));
        assertThat(Double.parseDouble(Sizes.mib(bytes).replace(",", "")))
                .isCloseTo((double) bytes / MIB, within(Math.abs(bytes) < 9 * MIB ? 0.051 : 0.501));
    }
}
