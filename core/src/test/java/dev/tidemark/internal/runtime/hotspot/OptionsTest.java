package dev.tidemark.internal.runtime.hotspot;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.allocator.MallocTotals;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.runtime.hotspot.structs.Flags;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OptionsTest {
    @ParameterizedTest
    @CsvSource({
        "/usr/bin/java -Xmx1g -cp a.jar:b.jar com.shop.Main --password x, com.shop.Main",
        "java --add-opens java.base/java.lang=ALL-UNNAMED -jar /srv/app.jar secret, app.jar",
        "java -p mods -m shop/com.shop.Main, com.shop.Main",
        "java @options secret, from.Counters",
        "/opt/jsvc -user x, from.Counters"
    })
    void theNameIsTheMainClassAndNeverAnArgument(String line, String name) {
        PerfData counters = new PerfData(Map.of(), Map.of("sun.rt.javaCommand", "from.Counters secret.jar"));
        assertThat(JavaCommand.name(List.of(line.split(" ")), "java", () -> counters))
                .isEqualTo(name);
    }

    @Test
    void theLastOptionWins() {
        Flags flags = Flags.parse(List.of(
                "-Xmx2G",
                "-XX:+UseG1GC",
                "-XX:MaxHeapSize=512m",
                "-XX:-UseG1GC",
                "-XX:+UseZGC",
                "-XX:",
                "-D=",
                "-XX:Big=99999999999t"));
        assertThat(flags.size("MaxHeapSize")).isEqualTo(512 * MIB);
        assertThat(flags.collector()).isEqualTo("ZGC");
        assertThat(flags.size("Big")).isNull();
    }

    @Test
    void metaspaceNodesAreReadInEveryFormAndLocale() {
        List<Region> regions = VmText.metaspace(List.of(
                "- node #0: base 0x00007f0000000000: reserved=65536,00 KB, committed=192,00 KB ( <1%)",
                "       Class:",
                "   [0x0000000100000000, 0x0000000100060800, 0x0000000100080000, 0x0000000140000000)",
                "   [0xffffffffffffffff, 0xffffffffffffffff)"));
        assertThat(regions)
                .extracting(region -> region.name() + " " + region.size() / MIB)
                .containsExactly("metadata 64", "class space 1024");
    }

    @Test
    void totalsThatMayHaveWrappedAreNotUsed() {
        assertThat(VmText.cHeap(List.of("C-Heap outstanding allocations: 10K, retained: 2K")))
                .contains(new MallocTotals(null, 10 * KIB, 2 * KIB));
        assertThat(VmText.cHeap(List.of("C-Heap outstanding allocations: 10K, retained: 2K (may have wrapped)")))
                .isEmpty();
    }
}
