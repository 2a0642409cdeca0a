package dev.tidemark.subjects;

import static dev.tidemark.subjects.Subject.MIB;

import java.util.Map;
import java.util.Random;

/** Native memory, through the library that the property {@code planted} names. Blocks are written to unless said. */
final class NativeSteps {
    private NativeSteps() {}

    static void addTo(Map<String, Subject.Step> steps) {
        String library = System.getProperty("planted");
        if (library != null) {
            System.load(library);
            steps.put("malloc", words -> allocate(words.number(0), words.number(1), 1));
            steps.put("malloc-untouched", words -> allocateUntouched(words.number(0), words.number(1), false));
            steps.put("malloc-read", words -> allocateUntouched(words.number(0), words.number(1), true));
            steps.put("malloc-varied", words -> varied(words.number(0)));
            steps.put("freed", words -> allocate(words.number(0), words.number(1), words.number(2)));
            steps.put("rendezvous", words -> rendezvous(words.number(0)));

            steps.put("mmap", words -> map((long) words.number(0) * MIB, false));
            steps.put("mmap-like-arenas", words -> map((long) words.number(0) * MIB, true));
            steps.put("mappings", words -> mappings(words.number(0)));
            steps.put("churn", words -> churnForever(words.number(0)));
            steps.put("hold", words -> hold(words.number(0), words.number(1)));
            steps.put("release", words -> release());
            steps.put("spike", words -> hold(words.number(0), words.number(1)) + release());
            steps.put("replace", words -> replace(words.number(0)));
            steps.put("rarely", words -> leakRarely(words.number(0), words.number(1)));
            steps.put("unhooked", words -> unhooked(words.number(0) * MIB));
            steps.put("malloc-by-name", words -> allocateByName(words.number(0)));
            steps.put("library", words -> useCopy(words.text(0)));
            steps.put("mi-malloc", words -> allocateIn(words.text(0), words.number(1), words.number(2)));
            steps.put("push", words -> push(words.number(0), words.number(1)));
            steps.put("mallinfo", words -> inUse());
            steps.put("allocated", words -> allocated());
            steps.put("trim", words -> trim());
        }
    }

    private static long varied(int mebibytes) {
        Random random = new Random(1);
        for (long left = (long) mebibytes * MIB; left > 0; ) {
            left -= allocate(1, 100 + random.nextInt(30_000), 1);
        }
        return 0;
    }

    private static long churnForever(int threads) {
        for (int i = 0; i < threads; i++) {
            int seed = i;
            new Thread(() -> churn(seed), "churn-" + i).start();
        }
        return 0;
    }

    /** Allocates blocks, and then frees all but one in {@code keepEvery}. Returns the bytes allocated. */
    private static native long allocate(int count, int size, int keepEvery);

    /** Has the next calls of {@link #allocate} wait for this many threads before they free. */
    private static native long rendezvous(int threads);

    private static native long allocateUntouched(int count, int size, boolean read);

    /** Maps anonymous memory without malloc, if asked with the alignment and flags of glibc's full heaps. */
    private static native long map(long size, boolean likeArenas);

    /** Makes this many mappings of a page each. */
    private static native long mappings(int count);

    /** Allocates and frees at random, and never returns. */
    private static native void churn(int seed);

    /** Allocates blocks that {@link #release} frees. Returns their usable bytes. */
    private static native long hold(int count, int size);

    private static native long release();

    /** Returns a descriptor that gets an event once somebody has read this process's smaps. */
    static native int watchMemoryMap();

    static native void awaitEvent(int events);

    /** Gives the oldest of the held blocks for new ones of the same size, as a full cache does. */
    private static native long replace(int count);

    /** Allocates blocks at one call, and frees all but the last at once. */
    private static native long leakRarely(int count, int size);

    /** Maps memory by a raw system call. */
    private static native long unhooked(int size);

    /** Loses a block of a malloc that it looks up once, as FFM does. */
    private static native long allocateByName(int size);

    /** Loads a copy of this library, has it allocate and free, and unloads it. */
    private static native long useCopy(String path);

    /** Takes blocks from the mimalloc in this library, which is loaded for itself alone. */
    private static native long allocateIn(String path, int count, int size);

    /** Adds blocks at the head of a list, which a global variable has. */
    private static native long push(int count, int size);

    static native void touchStack(int bytes);

    /** What {@code mallinfo2} counts as handed out. */
    static native long inUse();

    private static native long trim();

    /** What jemalloc or tcmalloc itself counts as handed out, with what its threads have cached. */
    private static native long allocated();
}
