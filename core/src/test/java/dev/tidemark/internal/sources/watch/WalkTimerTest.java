package dev.tidemark.internal.sources.watch;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class WalkTimerTest {
    private long now = 1_000;
    private final WalkTimer timer = new WalkTimer(() -> now, () -> false);

    private void walk(int number, long millis) {
        for (int tenth = 0; tenth < 10; tenth++) {
            timer.reached(number, tenth / 10.0);
            now += millis / 10;
        }
    }

    @Test
    void oneTryIsDatedByItsMiddle() {
        walk(1, 2_000);
        timer.answered(1);
        assertThat(timer.seenAt()).isEqualTo(2_000);
    }

    @Test
    void triesThatWereThrownAwayDoNotMakeTheFiguresOlder() {
        walk(1, 9_000);
        walk(2, 4_000);
        walk(3, 1_000);
        timer.answered(3);
        assertThat(timer.seenAt()).isEqualTo(14_500);
    }

    @Test
    void laterTriesThatWereWorseDoNotMakeThemNewer() {
        walk(1, 2_000);
        walk(2, 9_000);
        timer.answered(1);
        assertThat(timer.seenAt()).isEqualTo(2_000);
    }
}
