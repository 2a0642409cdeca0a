package dev.tidemark.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import jdk.jfr.consumer.RecordingStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class MemoryCategoryTest {
    @Property(seed = "5", tries = 200)
    void theCountAtThePeakIsThatOfItsFirstMoment(@ForAll List<@IntRange(min = -3, max = 6) Integer> steps) {
        Counters counters = new Counters();
        Deque<Integer> live = new ArrayDeque<>();
        List<List<Long>> moments = new ArrayList<>(List.of(List.of(0L, 0L)));
        for (int size : steps) {
            if (size >= 0) {
                live.add(size);
                counters.addBlocks(size, 1);
            } else if (!live.isEmpty()) {
                counters.addBlocks(-live.remove(), -1);
            }
            moments.add(List.of(live.stream().mapToLong(each -> each).sum(), (long) live.size()));
        }
        MemoryCategory.Totals usage = counters.read();
        assertThat(List.of(usage.committed(), usage.count())).isEqualTo(moments.get(moments.size() - 1));
        assertThat(List.of(usage.peakCommitted(), usage.countAtPeak()))
                .isEqualTo(Collections.max(moments, Comparator.comparing(moment -> moment.get(0))));
    }

    @Test
    void peaksOfBlocksAndAddressSpaceAreAdded() {
        MemoryCategory category = MemoryCategory.named("mixed");
        category.allocated(100);
        category.reallocated(100, 150);
        category.freed(150);
        category.reserved(1_000);
        category.committed(400);
        category.uncommitted(300);
        category.released(500);
        assertThat(MemoryCategory.named("mixed").usage())
                .isEqualTo(new MemoryCategory.Totals(500, 100, 0, 1_150, 550, 1));
        assertThatThrownBy(() -> category.freed(-1)).isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> MemoryCategory.named(" ")).isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void threadsLoseNoCount() {
        MemoryCategory category = MemoryCategory.named("shared");
        Stream.generate(() -> CompletableFuture.runAsync(
                        () -> {
                            for (int i = 0; i < 100_000; i++) {
                                category.allocated(8);
                                category.allocated(24);
                                category.freed(24);
                            }
                        },
                        task -> new Thread(task).start()))
                .limit(4)
                .toList()
                .forEach(CompletableFuture::join);
        assertThat(category.usage()).matches(usage -> usage.committed() == 3_200_000 && usage.count() == 400_000);
        assertThat(category.usage().peakCommitted()).isBetween(3_200_000L, 3_200_000L + 4 * 24);
    }

    @Test
    void aStreamGetsThePeak() throws Exception {
        MemoryCategory category = MemoryCategory.named("streamed");
        category.allocated(70);
        category.allocated(30);
        category.freed(70);
        CompletableFuture<List<Long>> seen = new CompletableFuture<>();
        try (RecordingStream stream = new RecordingStream()) {
            stream.enable("tidemark.NativeMemoryUsagePeak").withPeriod(Duration.ofMillis(100));
            stream.onEvent("tidemark.NativeMemoryUsagePeak", event -> {
                if (event.getString("type").equals("streamed")) {
                    seen.complete(List.of(
                            event.getLong("peakReserved"),
                            event.getLong("peakCommitted"),
                            event.getLong("countAtPeak")));
                }
            });
            stream.startAsync();
            assertThat(seen.get(60, TimeUnit.SECONDS)).containsExactly(100L, 100L, 2L);
        }
    }
}
