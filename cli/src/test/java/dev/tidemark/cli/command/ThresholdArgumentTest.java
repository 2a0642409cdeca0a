package dev.tidemark.cli.command;

import static dev.tidemark.internal.base.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tidemark.Threshold.Mark;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ThresholdArgumentTest {
    @Test
    void takesSizesAndSharesAsPeopleTypeThem() {
        assertThat(ThresholdArgument.parse("CodeHeap 'a'=1.5GiB:800 m", true))
                .isEqualTo(new ThresholdArgument("CodeHeap 'a'", Mark.bytes(1536 * MIB), Mark.bytes(800 * MIB)));
        assertThat(ThresholdArgument.parse("100%", false))
                .isEqualTo(new ThresholdArgument("", Mark.share(1), Mark.share(0.95)));
        assertThat(ThresholdArgument.parse("512Mi:4096", false))
                .isEqualTo(new ThresholdArgument("", Mark.bytes(512 * MIB), Mark.bytes(4096)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "90", "0m", "101%", "1g:", "1g:1g:1g", "old=1g", "-1g", "99999999999999t"})
    void refusesTheRest(String text) {
        assertThatThrownBy(() -> ThresholdArgument.parse(text, false))
                .isExactlyInstanceOf(IllegalArgumentException.class);
    }
}
