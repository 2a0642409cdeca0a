package example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.tidemark.Jvm;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

class NativeMemoryTest {
    private static final int MIB = 1 << 20;

    @Test
    void aDirectBufferIsInTheLedger() {
        try (Jvm jvm = Jvm.current()) {
            long before = jvm.ledger().resident("malloc-in-use");
            ByteBuffer buffer = ByteBuffer.allocateDirect(200 * MIB);
            assertEquals(200.0 * MIB, jvm.ledger().resident("malloc-in-use") - before, 40.0 * MIB);
            Reference.reachabilityFence(buffer);
        }
    }
}
