package dev.tidemark.cli.common;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class StyleTest {
    @Property(seed = "11")
    void plainTextCannotSteerATerminal(@ForAll String text) {
        assertThat(Style.plain("\033" + text + "\u009b\u202e\n")).doesNotContainPattern("[\\p{Cc}\\p{Cf}]");
    }

    @Property(seed = "12", tries = 200)
    void wrappingKeepsEveryWordAndTheWidth(@ForAll long seed) {
        String text = new Random(seed).ints(80, 1, 15).mapToObj("x"::repeat).collect(Collectors.joining(" "));
        List<String> lines = new Style(false, false, 60).wrap("Fix: ", text);
        assertThat(lines).allMatch(line -> line.length() < 60);
        assertThat(String.join(" ", lines).replaceAll(" +", " ")).isEqualTo("Fix: " + text);
    }
}
