package dev.tidemark.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.holders.dump.HprofReader;
import dev.tidemark.internal.sources.files.DumpLook;
import dev.tidemark.internal.sources.files.InputFile;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.zip.GZIPOutputStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.lifecycle.AfterProperty;

class HeapDumpTest {
    private final Path file = Files.createTempFile("made-up", ".hprof");

    HeapDumpTest() throws IOException {}

    @AfterProperty
    void deleteTheFile() throws IOException {
        Files.delete(file);
    }

    @Property(seed = "1", tries = 40)
    void countsExactlyWhatIsReachable(
            @ForAll @IntRange(min = 100, max = 300) int nodes,
            @ForAll @IntRange(max = 100) int dead,
            @ForAll @IntRange(min = 3_000, max = 9_000) int payload,
            @ForAll boolean narrowIds,
            @ForAll boolean gzipped,
            @ForAll long seed)
            throws IOException {
        try (OutputStream out =
                gzipped ? new GZIPOutputStream(Files.newOutputStream(file)) : Files.newOutputStream(file)) {
            out.write(MadeUpDump.of(nodes, dead, payload, narrowIds ? 4 : 8, new Random(seed)));
        }
        Holders holders = holders(file);
        Holder orders = holders.holders().get(0);
        assertThat(holders.doubt()).isNull();
        assertThat(orders.path()).containsExactly("com.acme.Shop.orders");
        assertThat(orders.count()).isEqualTo(nodes);
        assertThat(orders.heap()).isEqualTo(nodes * (MadeUpDump.NODE_BYTES + 16 + Sizes.alignUp(payload, 8)));
        assertThat(holders.toString()).doesNotContain(MadeUpDump.SECRET);
    }

    @Property(seed = "1", tries = 40)
    void aDumpThatIsCutShortGivesWhatItHas(@ForAll @IntRange(min = 5, max = 99) int percent, @ForAll long seed)
            throws IOException {
        byte[] whole = MadeUpDump.of(200, 0, 8_000, 8, new Random(seed));
        Files.write(file, Arrays.copyOf(whole, whole.length / 100 * percent));
        Holders holders = holders(file);
        assertThat(holders.doubt()).isEqualTo(Holders.Doubt.CUT_SHORT);
        assertThat(holders.heap().live()).isCloseTo(200L * 8_040 * percent / 100, within(20_000L));
    }

    @Property(seed = "1", tries = 5)
    void theReadingStopsWhereItsRoomEnds(@ForAll long seed) throws IOException {
        Files.write(file, MadeUpDump.of(2_000, 0, 8, 8, new Random(seed)));
        assertThat(HprofReader.read(file, 1_000_000).damage()).isEqualTo(Holders.Doubt.OUT_OF_ROOM);
    }

    private static Holders holders(Path dump) throws IOException {
        try (InputFile file = new InputFile(dump)) {
            return DumpLook.at(file).holders();
        }
    }
}
