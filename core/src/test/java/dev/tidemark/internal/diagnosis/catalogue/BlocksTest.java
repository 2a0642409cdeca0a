package dev.tidemark.internal.diagnosis.catalogue;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.internal.allocator.Malloc;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BlocksTest {
    /** The sizes and counts are from walks of the cases' heaps. A question mark is a group that no entry has. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            libz.so.1.3.1.zlib-ng  | 352256x600 42192x3000                      | deflate inflate
            libz.so.1.3.1.zlib-ng  | 350352x600 42224x3000                      | deflate inflate
            libz-ng.so.2           | 42128x3000                                 | inflate
            libz.so.1              | 352256x600 42192x3000                      | ? ?
            libz.so.1              | 65552x2400 5968x600                        | deflate
            libnio.so              | 32832x3675                                 | directory
            librocksdbjni.so       | 1048592x103 4080x25001 112x25348 96x25199  | rocksdb-memtables rocksdb-block-cache ?
            librocksdbjni.so       | 1048592x80 4080x13536 96x27839 4096x222    | rocksdb-memtables rocksdb-block-cache ?
            libz.so.1              | 1048592x103 4080x25001 112x25348 96x25199  | ? ?
            librocksdbjni.so       | 50032x3309 112x3400 96x3400                | ? ?
            librocksdbjni.so       | 4112x20000 112x20300                       | ?
            librocksdbjni.so       | 647168x883                                 | ?
            netty-buffer-4.1.1.jar | 4198400x33                                 | netty
            app.jar                | 4198400x33                                 | ?
            grpc-netty-shaded.jar  | 2101248x73                                 | grpc
            netty-buffer-4.1.1.jar | 2101248x73                                 | ?
            libonnxruntime.so      | 134221824x1 67112960x1 33558528x1 16781312x1 8392704x1 | onnx
            libfontmanager.so      | 14128x1107 8544x1108 8240x1107 4624x1108 1872x2214 1728x2214 1696x2214 3104x1107 2832x1107 1312x2214 2576x1107 1040x2221 | fonts
            libfontmanager.so      | 7840x3494 2400x3495 2304x3494 1952x3493 1040x3494 | ?
            libonnxruntime.so      | 134221824x1                                | ?
            """)
    void areKnownByTheirSizesWhereTheLibraryIs(String library, String blocks, String entries) {
        List<Malloc.Blocks> sizes = Stream.of(blocks.split(" "))
                .map(each ->
                        Stream.of(each.split("x")).mapToLong(Long::parseLong).toArray())
                .map(each -> new Malloc.Blocks(each[0], each[1], each[0] * each[1]))
                .toList();

        List<BlockGroup> groups =
                Catalogue.ofBlocks(sizes, new Setting("1", 17, Set.of(), List.of(library), Map.of(), null, false));
        assertThat(groups.stream()
                        .map(group ->
                                group.entry() == null ? "?" : group.entry().id())
                        .collect(Collectors.joining(" ")))
                .isEqualTo(entries);
        assertThat(groups.stream().flatMap(group -> group.sizes().stream())).containsExactlyInAnyOrderElementsOf(sizes);
    }
}
