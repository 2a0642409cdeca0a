package dev.tidemark.internal.holders.walk;

import static dev.tidemark.internal.base.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;

class WalksTest {
    private final Walks walks = new Walks(false);

    private static Holder row(Holder.State state, String root, long mebibytes) {
        return new Holder(
                state, List.of(root), "Item", 1, 0, mebibytes * MIB, 0, List.of(), List.of(), Set.of(), null, null);
    }

    private static Holder held(String root, long mebibytes) {
        return row(Holder.State.REACHABLE, root, mebibytes);
    }

    private void add(boolean disturbed, Holder... rows) {
        Holders found = new Holders(
                null,
                0.7,
                Duration.ZERO,
                null,
                Holders.Heap.of(0, 0, null, null),
                0L,
                false,
                List.of(rows),
                List.of(),
                List.of(),
                List.of());
        walks.add(Optional.of(new Walk(found, disturbed, new Orphans(0, false))));
    }

    private Holders answer() {
        return walks.answer().orElseThrow();
    }

    @Test
    void oneQuietWalkIsMeasured() {
        add(false, held("a", 100));
        assertThat(walks.wantsMore()).isFalse();
        assertThat(answer().basis()).isEqualTo(Basis.MEASURED);
    }

    @Test
    void theAnswerIsOfTheLastTryThatImprovedIt() {
        add(true, held("a", 100));
        add(false, held("a", 101), row(Holder.State.ORPHANED, "lost", 50));
        walks.add(Optional.empty());
        assertThat(walks.bestTry()).isEqualTo(2);
    }

    @Test
    void orphansTakeASecondWalk() {
        add(false, row(Holder.State.ORPHANED, "lost", 50));
        assertThat(walks.wantsMore()).isTrue();
        assertThat(answer().holders()).noneMatch(holder -> holder.state() == Holder.State.ORPHANED);
        add(false, row(Holder.State.ORPHANED, "lost", 50));
        assertThat(answer().everyRootRead()).isTrue();
        assertThat(answer().holders()).allMatch(holder -> holder.state() == Holder.State.ORPHANED);
    }

    @Test
    void aRowThatOnlyOneDisturbedWalkHasIsLeftOut() {
        add(true, held("a", 100), held("list", 50));
        add(true, held("a", 101), held("other", 30));
        assertThat(walks.wantsMore()).isTrue();
        assertThat(answer().doubt()).isEqualTo(Holders.Doubt.MOVED);
        assertThat(answer().holders())
                .extracting(holder -> holder.path().get(0))
                .containsExactly("a");
        assertThat(answer().covered()).isCloseTo(0.67, within(0.01));
        add(true, held("a", 102), held("list", 50));
        assertThat(walks.wantsMore()).isFalse();
        assertThat(answer().holders()).hasSize(2);
    }

    @Test
    void walksThatContradictEachOtherGiveNoAnswer() {
        add(true, held("a", 100));
        add(true, held("b", 100));
        assertThat(walks.answer()).isEmpty();
    }

    @Test
    void spoiltWalksAreTriedOnlyAFewTimes() {
        while (walks.wantsMore()) {
            walks.add(Optional.empty());
        }
        assertThat(walks.tries()).isBetween(2, 10);
        assertThat(walks.answer()).isEmpty();
    }
}
