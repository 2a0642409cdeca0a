package dev.tidemark.internal.base;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DemanglerTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "malloc | malloc",
                "_Znwm | operator new",
                "_ZN7rocksdb18CreateDBStatisticsEv | rocksdb::CreateDBStatistics",
                "_ZN7rocksdb14StatisticsImplC1ESt10shared_ptrINS_10StatisticsEE | rocksdb::StatisticsImpl::StatisticsImpl",
                "_ZNSt6vectorIcSaIcEE17_M_realloc_insertIJRKcEEEvN9__gnu_cxx17__normal_iteratorIPcS1_EEDpOT_ | std::vector<...>::_M_realloc_insert<...>",
                "_ZN12_GLOBAL__N_14pool4takeB5cxx11Ev | (anonymous namespace)::pool::take",
                "_ZZN2os6mallocEmENKUlvE_clEv | os::malloc::{lambda}::operator()",
                "_ZThn16_NSdD1Ev | std::iostream::~iostream",
                "_ZL9make_roomm.cold | make_room",
                "_ZN5alloc7raw_vec11finish_grow17h0123456789abcdefE | alloc::raw_vec::finish_grow",
                "_ZN7cutshort | _ZN7cutshort"
            })
    void namesFunctions(String symbol, String name) {
        assertThat(Demangler.name(symbol)).isEqualTo(name);
    }

    /** The oracle is binutils, on every function that the C++ library exports. */
    @Test
    void agreesWithBinutils() throws IOException {
        // Each symbol twice: as it is, behind an x, and demangled.
        List<String> symbols = lines(
                "nm -D --defined-only \"$(gcc -print-file-name=libstdc++.so.6)\""
                        + " | awk '$2 ~ /[TW]/ && $3 ~ /^_ZN/ { sub(/@.*/, \"\", $3); print \"x\" $3; print $3 }' | c++filt -p -i");
        Assumptions.assumeTrue(System.getenv("CI") != null || !symbols.isEmpty(), "needs gcc and binutils");
        List<String> wrong = new ArrayList<>();
        for (int i = 0; i < symbols.size(); i += 2) {
            String expected = symbols.get(i + 1).replaceAll("\\[abi:\\w+]", "");
            // Operators and the abbreviated standard types are spelt differently on purpose.
            if (!expected.contains("operator") && !symbols.get(i).matches("x_ZNK?S[siod].*")) {
                for (int depth = 0; depth < 10; depth++) {
                    expected = expected.replaceAll("<[^<>]*>", "");
                }
                if (!Demangler.name(symbols.get(i).substring(1))
                        .replace("<...>", "")
                        .equals(expected)) {
                    wrong.add(symbols.get(i));
                }
            }
        }
        assertThat(symbols).hasSizeGreaterThan(4_000);
        assertThat(wrong).isEmpty();
    }

    private static List<String> lines(String command) throws IOException {
        return new ProcessBuilder("sh", "-c", command)
                .start()
                .inputReader(UTF_8)
                .lines()
                .toList();
    }

    @Property(seed = "1", tries = 2_000)
    void neverThrows(@ForAll long seed) {
        Random random = new Random(seed);
        String letters = "NEIJSTLZUlt_0123459aCD";
        String symbol = random.ints(random.nextInt(300), 0, letters.length())
                .mapToObj(i -> letters.substring(i, i + 1))
                .collect(Collectors.joining("", "_Z", ""));
        assertThat(Demangler.name(symbol)).hasSizeLessThan(20 * symbol.length());
    }
}
