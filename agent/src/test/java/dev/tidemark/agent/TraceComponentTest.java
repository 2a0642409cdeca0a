package dev.tidemark.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.function.LongPredicate;
import java.util.function.ObjLongConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TraceComponentTest {
    interface Paid {
        void trace(String order, long cents, float rate, Object any);

        boolean isOn();
    }

    private static final TraceComponent TILL = TraceComponent.of(MethodHandles.lookup(), "till");

    @AfterEach
    void off() {
        Trace.set("off");
    }

    @Test
    void aListenerGetsTheTextAndNoToStringIsCalled() {
        Paid paid = TILL.event("%s paid %d at %.1f: %s").groups("money").define(Paid.class);
        List<Trace.Hit> hits = new ArrayList<>();
        Trace.Listener listener = hit -> {
            hits.add(hit);
            paid.trace("from the listener", 0, 0, null);
        };
        Trace.addListener(listener);
        paid.trace("off", 1, 1, null);
        assertThat(paid.isOn()).isFalse();
        Trace.set("none,external=till{money}");
        paid.trace("a", 250, 0.5f, new AtomicLong(7));
        Trace.suspendThis();
        Trace.suspendThis();
        Trace.resumeThis();
        paid.trace("suspended", 1, 1, null);
        Trace.resumeThis();
        paid.trace("b", -1, 2, TimeUnit.DAYS);
        Trace.removeListener(listener);
        assertThat(hits.stream().map(hit -> hit.text().replaceFirst("@.*", "@")))
                .containsExactly(
                        "a paid 250 at 0.5: java.util.concurrent.atomic.AtomicLong@", "b paid -1 at 2.0: DAYS");
    }

    @Test
    void eachDraftHasItsType() {
        TraceComponent door = TraceComponent.of(MethodHandles.lookup(), "door");
        List<String> types = new ArrayList<>();
        Trace.Listener listener = hit -> types.add(hit.id() + " " + hit.type());
        Trace.addListener(listener);
        Trace.set("none,external=door");
        Stream.of(door.entry("a"), door.exit("b"), door.exception("c"), door.exceptionExit("d"))
                .forEach(draft -> draft.define(Runnable.class).run());
        Trace.removeListener(listener);
        assertThat(types).containsExactly("0 Entry", "1 Exit", "2 Exception", "3 Exit-Exception");
    }

    @Test
    void aTemplateThatDoesNotFitFailsWhereItIsDefined() {
        Map.of(
                        "%d %d",
                        "no argument for %d",
                        "none",
                        "no conversion for argument 1",
                        "%f",
                        "cannot show argument 1",
                        "%d%",
                        "at character 3")
                .forEach((template, how) -> assertThatThrownBy(
                                () -> TILL.event(template).define(LongConsumer.class))
                        .isInstanceOf(IllegalArgumentException.class)
                        .hasMessageContaining(how));
        assertThatThrownBy(() -> TILL.event("%d").define(LongPredicate.class)).hasMessageContaining("one void method");
        assertThatThrownBy(() -> TraceComponent.of(MethodHandles.lookup(), "mt"))
                .hasMessageContaining("taken");
    }

    @Test
    void aHitIntoTheBuffersAllocatesNothing(@TempDir Path folder) {
        @SuppressWarnings("unchecked")
        ObjLongConsumer<String> point = TILL.event("%s %d").define(ObjLongConsumer.class);
        Trace.set("maximal=till,output={" + folder.resolve("a.trc") + ",64k}");
        com.sun.management.ThreadMXBean threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = 0;
        for (int i = 0; i < 110_000; i++) {
            before = i == 10_000 ? threads.getCurrentThreadAllocatedBytes() : before;
            point.accept("text", i);
        }
        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(10_000);
    }
}
