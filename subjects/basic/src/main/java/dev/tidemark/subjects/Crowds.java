package dev.tidemark.subjects;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** Heaps that are hard to walk: many small objects, a long list, a wide array, constant change, and damage. */
final class Crowds {
    private static final Map<String, Visitor> visitors = new ConcurrentHashMap<>();

    @SuppressWarnings("JdkObsolete") // Its length is what is tested.
    private static final List<Event> events = new LinkedList<>();

    private static final List<Object> damaged = new ArrayList<>();
    private static final Random RANDOM = new Random(1);

    private static Event[] slots = {};

    private Crowds() {}

    /** With its entry in the map, it is five objects. */
    static final class Visitor {
        final String id;
        final byte[] cart = new byte[40];

        Visitor(String id) {
            this.id = id;
        }
    }

    static final class Event {
        long time;
    }

    static final class Victim {
        Object next = "";
        long address;
    }

    static void addTo(Map<String, Subject.Step> steps) {
        steps.put("visitors", words -> visit(words.number(0)));
        steps.put("revisit", words -> revisit(words.number(0)));
        steps.put("events", words -> addEvents(words.number(0)));
        steps.put("slots", words -> fillSlots(words.number(0)));
        steps.put("shifts", words -> startShifts(words.number(0)));
        steps.put("damage", words -> damage(words.number(0)));
    }

    private static long visit(int count) {
        for (int i = 0; i < count; i++) {
            visitors.computeIfAbsent("v" + i, Visitor::new);
        }
        return visitors.size();
    }

    /** Replaces old objects by young ones, and leaves the amounts as they were. */
    private static long revisit(int count) {
        for (int i = 0; i < count; i++) {
            visitors.computeIfPresent("v" + RANDOM.nextInt(visitors.size()), (id, old) -> new Visitor(old.id));
            ThreadSteps.sink = new byte[300];
        }
        return visitors.size();
    }

    private static long addEvents(int count) {
        for (int i = 0; i < count; i++) {
            events.add(new Event());
        }
        return events.size();
    }

    /** One slot in a hundred has an object of its own, and the others repeat it. */
    private static long fillSlots(int count) {
        slots = new Event[count];
        for (int i = 0; i < count; i++) {
            slots[i] = i % 100 == 0 ? new Event() : slots[i - 1];
        }
        return slots.length;
    }

    /** Each thread has 8 MiB in a local variable, and is running Java code for about half of the time. */
    private static long startShifts(int count) throws InterruptedException {
        CountDownLatch allocated = new CountDownLatch(count);
        for (int i = 0; i < count; i++) {
            Thread thread = new Thread(() -> work(allocated), "shift-" + i);
            thread.setDaemon(true);
            thread.start();
        }
        allocated.await();
        return count;
    }

    /** No frame but this one has the large array. */
    private static void work(CountDownLatch allocated) {
        long[] results = new long[Subject.MIB];
        allocated.countDown();
        results[0] = workAndRest(new long[1024]);
    }

    private static long workAndRest(long[] totals) {
        while (!Thread.interrupted()) {
            long start = System.nanoTime();
            for (int i = 1; i < 500_000; i++) {
                totals[i % totals.length] += i;
            }
            LockSupport.parkNanos(System.nanoTime() - start);
        }
        return totals[0];
    }

    /**
     * Overwrites references, class words, marks and lengths with noise. It expects compressed pointers and the usual header.
     * The next collection would crash the JVM.
     */
    private static long damage(int count) throws ReflectiveOperationException {
        Class<?> type = Class.forName("sun.misc.Unsafe");
        Field instance = type.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        Object unsafe = instance.get(null);
        Method put = type.getMethod("putInt", Object.class, long.class, int.class);
        Method get = type.getMethod("getInt", Object.class, long.class);
        long next = (Long)
                type.getMethod("objectFieldOffset", Field.class).invoke(unsafe, Victim.class.getDeclaredField("next"));
        long[] header = {0, 4, 8, 12};
        for (int i = 0; i < count; i++) {
            Victim wild = new Victim();
            wild.address = RANDOM.nextLong();
            Victim near = new Victim();
            near.next = new long[8];
            Object[] broken = {new Victim(), new Object[4], new byte[16]};
            damaged.add(new Object[] {wild, near, broken});
            put.invoke(unsafe, wild, next, RANDOM.nextInt());
            put.invoke(unsafe, near, next, (Integer) get.invoke(unsafe, near, next) + RANDOM.nextInt(64));
            for (Object object : broken) {
                put.invoke(unsafe, object, header[i % header.length], RANDOM.nextInt());
            }
        }
        return damaged.size();
    }
}
