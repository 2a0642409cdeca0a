package dev.tidemark.internal.runtime.hotspot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class PerfDataTest {
    private static byte[] file(ByteOrder order) {
        ByteBuffer file = ByteBuffer.allocate(32 + 2 * 48).putInt(0xcafec0c0).order(order);
        file.put((byte) (order == ByteOrder.BIG_ENDIAN ? 0 : 1))
                .put((byte) 2)
                .putInt(24, 32)
                .putInt(28, 2);
        file.putInt(32, 48)
                .putInt(36, 20)
                .put(44, (byte) 'J')
                .putInt(48, 40)
                .put(52, "count".getBytes(UTF_8))
                .putLong(72, 1L << 40);
        file.putInt(80, 48)
                .putInt(84, 20)
                .put(92, (byte) 'B')
                .putInt(96, 32)
                .put(100, "name".getBytes(UTF_8))
                .put(112, "G1".getBytes(UTF_8));
        return file.array();
    }

    @Test
    void readsBothByteOrders() {
        PerfData expected = new PerfData(Map.of("count", 1L << 40), Map.of("name", "G1"));
        assertThat(PerfData.parse(file(ByteOrder.BIG_ENDIAN))).isEqualTo(expected);
        assertThat(PerfData.parse(file(ByteOrder.LITTLE_ENDIAN))).isEqualTo(expected);
    }

    @Property(seed = "9", tries = 3_000)
    void aDamagedSecondEntryLeavesTheFirst(@ForAll long seed) {
        Random random = new Random(seed);
        byte[] bytes = file(ByteOrder.LITTLE_ENDIAN);
        for (int i = 0; i < 3; i++) {
            bytes[random.nextBoolean() ? 80 + random.nextInt(20) : 29 + random.nextInt(2)] = (byte) random.nextInt();
        }
        assertThat(PerfData.parse(Arrays.copyOf(bytes, 80 + random.nextInt(49))).numbers())
                .containsEntry("count", 1L << 40);
    }
}
