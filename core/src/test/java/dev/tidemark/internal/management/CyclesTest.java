package dev.tidemark.internal.management;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.Deadlock;
import dev.tidemark.ThreadKind;
import dev.tidemark.VmThread;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class CyclesTest {
    /** The oracle follows each thread's owners for as many steps as there are threads. */
    @Property(seed = "4")
    void everyThreadThatCanNeverRunIsInOneCycleOrBehindIt(@ForAll long seed) {
        Random random = new Random(seed);
        int count = random.nextInt(1, 12);
        List<VmThread> threads = LongStream.range(0, count)
                .mapToObj(id -> thread(id, random.nextInt(5) == 0 ? null : Long.valueOf(random.nextInt(count + 1))))
                .toList();
        List<VmThread> stuck = threads.stream()
                .filter(thread -> {
                    Long id = thread.id();
                    for (int step = 0; step <= count && id != null; step++) {
                        id = id < count ? threads.get(id.intValue()).ownerId() : null;
                    }
                    return id != null;
                })
                .toList();

        List<Deadlock> deadlocks = Cycles.among(threads);

        assertThat(deadlocks.stream().flatMap(each -> Stream.concat(each.cycle().stream(), each.behind().stream())))
                .containsExactlyInAnyOrderElementsOf(stuck);
        for (Deadlock deadlock : deadlocks) {
            List<VmThread> cycle = deadlock.cycle();
            for (int i = 0; i < cycle.size(); i++) {
                assertThat(cycle.get(i).ownerId())
                        .isEqualTo(cycle.get((i + 1) % cycle.size()).id());
            }
            deadlock.behind()
                    .forEach(thread -> assertThat(Stream.concat(cycle.stream(), deadlock.behind().stream())
                                    .map(VmThread::id))
                            .contains(thread.ownerId()));
        }
    }

    private static VmThread thread(long id, Long owner) {
        return new VmThread(
                "t",
                ThreadKind.JAVA,
                id,
                null,
                null,
                false,
                List.of(),
                List.of(),
                null,
                owner,
                null,
                null,
                null,
                null,
                null);
    }
}
