package dev.tidemark.tests;

import dev.tidemark.agent.MemoryCategory;
import dev.tidemark.agent.Trace;
import dev.tidemark.agent.TraceComponent;
import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.subjects.Subject;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.ObjIntConsumer;

/** A subject with methods to trace and tracepoints of its own. */
public final class Traced {
    interface Step {
        void trace(long number, long check, String text);

        boolean isOn();
    }

    /** Registers only at its first use. */
    static final class Shop {
        static final TraceComponent SHOP = TraceComponent.of(MethodHandles.lookup(), "shop");
        static final Step STEP =
                SHOP.event("step %d %d %s").level(4).groups("steps").define(Step.class);
    }

    static final class Cart {
        final int limit;

        Cart(int limit) {
            this.limit = limit;
        }

        long add(String item, int count, Object note) {
            if (count > limit) {
                throw new IllegalStateException();
            }
            return price(count * 1.5);
        }

        static long price(double amount) {
            return (long) amount;
        }

        static void quiet() {}

        @SuppressWarnings("InfiniteRecursion")
        static long descend(long depth) {
            return 1 + descend(depth + 1);
        }

        @Override
        public String toString() {
            throw new AssertionError("toString was called");
        }
    }

    private Traced() {}

    static List<String> command(Jdk jdk, String... flags) {
        List<String> command = new ArrayList<>(Child.command(jdk, flags));
        int last = command.size() - 1;
        command.set(
                last - 1,
                command.get(last - 1) + ":" + Checkout.ROOT.resolve("tests/target/test-classes") + ":"
                        + Checkout.AGENT);
        command.set(last, Traced.class.getName());
        return command;
    }

    public static void main(String[] arguments) throws Exception {
        Map<String, Subject.Step> steps = new HashMap<>();
        steps.put("cart", words -> {
            Cart cart = new Cart(5);
            Cart.quiet();
            try {
                return cart.add("apples and pears", words.number(0), cart);
            } catch (IllegalStateException refused) {
                return -1;
            }
        });
        steps.put("steps", words -> steps(words.number(0), words.number(1), words.has("virtual")));
        steps.put("overflow", words -> overflow(words.has("virtual")));
        steps.put("odd-thread", words -> oddThread());
        steps.put("at-exit", words -> {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                LockSupport.parkNanos(200_000_000);
                Cart.price(1);
            }));
            return 0;
        });
        steps.put("set", words -> Trace.set(words.text(0)).size());
        steps.put("category", words -> {
            MemoryCategory.named("Tiles").allocated(1_000);
            return 0;
        });
        steps.put("hook-calls", words -> hookCalls());
        Subject.run(steps, arguments);
    }

    private static ExecutorService pool(int threads, boolean virtual) throws Exception {
        return virtual
                ? (ExecutorService) Executors.class
                        .getMethod("newVirtualThreadPerTaskExecutor")
                        .invoke(null)
                : Executors.newFixedThreadPool(threads);
    }

    /** Returns how many overflows reached it. */
    private static long overflow(boolean virtual) throws Exception {
        Callable<Long> task = () -> {
            long caught = 0;
            for (int i = 0; i < 12; i++) {
                try {
                    Cart.descend(0);
                } catch (StackOverflowError expected) {
                    caught++;
                }
            }
            return caught;
        };
        return pool(1, virtual).submit(task).get();
    }

    /** An interrupted thread, whose getId() is traced code and then throws. Returns 1 if it is still interrupted. */
    @SuppressWarnings("deprecation")
    private static long oddThread() throws Exception {
        FutureTask<Long> task = new FutureTask<>(() -> {
            Thread.currentThread().interrupt();
            new Cart(1).add("", 1, null);
            return Thread.interrupted() ? 1L : 0L;
        });
        new Thread(task, "odd") {
            @Override
            public long getId() {
                Cart.quiet();
                throw new UnsupportedOperationException();
            }
        }.start();
        return task.get();
    }

    /** Each hit can be checked against itself: its second number and its text follow from its first. */
    private static long steps(int threads, int each, boolean virtual) throws Exception {
        ExecutorService pool = pool(threads, virtual);
        pool.invokeAll(Collections.nCopies(threads, () -> {
            for (long i = 0; i < each; i++) {
                Shop.STEP.trace(i, ~i, "x".repeat((int) (i % 23)));
                Cart.price((double) i);
            }
            return null;
        }));
        pool.shutdown();
        return Shop.STEP.isOn() ? 1 : 0;
    }

    /** How often {@link Cart} calls the hook, if the JVM has one, whatever the engine would make of that. */
    private static long hookCalls() throws Exception {
        Field field;
        try {
            field = Class.forName("java.lang.TidemarkHook").getField("hook");
        } catch (ClassNotFoundException none) {
            return 0;
        }
        Object hook = field.get(null);
        AtomicLong calls = new AtomicLong();
        field.set(null, (ObjIntConsumer<Object>) (payload, code) -> calls.incrementAndGet());
        new Cart(5).add("", 1, null);
        field.set(null, hook);
        return calls.get();
    }
}
