package dev.tidemark.internal.linux;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.base.Sizes.MIB;
import static dev.tidemark.internal.image.Pages.PAGE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.image.Mapping;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class SmapsTest {
    private static Smaps parse(String text) throws IOException {
        return Smaps.read(new ByteArrayInputStream(text.getBytes(UTF_8)));
    }

    @Property(seed = "3", tries = 50)
    void readsBackWhatTheKernelWouldPrint(@ForAll long seed) throws IOException {
        Random random = new Random(seed);
        List<String> paths = List.of("", "[heap]", "/a b/Rss: 9 kB", "/é/" + "x".repeat(4_000));
        List<Mapping> expected = new ArrayList<>();
        StringBuilder text = new StringBuilder();
        long end = 0x1000;
        for (int i = 0; i < 300; i++) {
            long start = end + PAGE * (long) random.nextInt(3);
            end = start + PAGE * (1L + random.nextInt(1 << 24));
            String path = paths.get(random.nextInt(paths.size()));
            int flags = random.nextInt(Mapping.HAS_SHARED_PAGES) & (path.isEmpty() ? ~Mapping.DELETED : -1);
            long rss = random.nextInt(1 << 20);
            Mapping mapping = new Mapping(
                    start, end, flags | Mapping.HAS_SWAP, PAGE * (long) i, i, path, rss * KIB, rss / 2 * KIB, 2 * MIB);
            expected.add(mapping);
            text.append("%08x-%08x %s%s%s%s %08x fe:0a %d     %s%s\n"
                    .formatted(
                            start,
                            end,
                            mapping.has(Mapping.READ) ? "r" : "-",
                            mapping.has(Mapping.WRITE) ? "w" : "-",
                            mapping.has(Mapping.EXECUTE) ? "x" : "-",
                            mapping.has(Mapping.SHARED) ? "s" : "p",
                            mapping.offset(),
                            i,
                            path,
                            mapping.has(Mapping.DELETED) ? " (deleted)" : ""));
            text.append(
                    "Rss: %8d kB\nPss: %d kB\nPss_Dirty: 7 kB\nSwap: 4 kB\nSwapPss: 9 kB\nAnonHugePages: 2048 kB\nVmFlags: rd %smr %s\n"
                            .formatted(
                                    rss,
                                    rss / 2,
                                    mapping.has(Mapping.NO_RESERVE) ? "nr " : "",
                                    mapping.has(Mapping.NO_HUGE) ? "nh " : ""));
        }
        Smaps smaps = parse(text + "ffffffffff600000-ffffffffff601000 --xp 00000000 00:00 0 [vsyscall]\nRss: 0 kB\n");
        assertThat(smaps.space().mappings()).isEqualTo(expected);
        assertThat(smaps.swap()).isEqualTo(300 * 4 * KIB);
        assertThat(smaps.hugePages()).isEqualTo(300 * 2 * MIB);
    }

    @Test
    void aMappingThatGrewBetweenTwoReadsCountsOnce() throws IOException {
        Smaps smaps = parse(
                "1000-3000 rw-p 0 00:00 0\nRss: 8 kB\nAnonymous: 8 kB\n1000-5000 rw-p 0 00:00 0\nRss: 16 kB\nAnonymous: 16 kB\n");
        assertThat(smaps.rss()).isEqualTo(16 * KIB);
        assertThat(smaps.anonymous()).isLessThanOrEqualTo(smaps.rss());
    }
}
