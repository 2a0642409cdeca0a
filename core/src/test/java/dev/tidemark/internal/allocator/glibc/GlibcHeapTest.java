package dev.tidemark.internal.allocator.glibc;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GlibcHeapTest {
    /** The code of {@code gnu_get_libc_version} in glibc 2.36 and 2.17 for arm64, with the addresses that objdump gives. */
    @ParameterizedTest
    @CsvSource({
        "0x27920, 9112000090000960, 0x153480",
        "0x2183c, 91218000900008e0, 0x13d860",
        "0x27924, d65f03c091120000, 0"
    })
    void theAddressOfTheVersionIsReadOffArm64Code(long address, String code, long loaded) {
        assertThat(GlibcHeap.addressLoaded(address, Long.parseUnsignedLong(code, 16)))
                .isEqualTo(loaded);
    }
}
