package dev.tidemark.subjects;

import static dev.tidemark.subjects.Subject.KIB;
import static dev.tidemark.subjects.Subject.MIB;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import java.util.zip.Deflater;

/**
 * One holder of each kind, all in one JVM. No two hold the same amount, so none can pass for another. Plant them on a
 * thread that then ends, whose stack keeps no pointer.
 */
final class Holdings {
    private static final int PAYLOAD = 16 * KIB;
    private static final int SLICE = 64 * KIB;

    /** The bytes outside the heap, by the name of the class or field. Those of blocks are what malloc says is usable. */
    private static final Map<String, Long> NATIVE_BYTES = new HashMap<>();

    private static final ThreadLocal<Collection<Object>> tiles = new ThreadLocal<>();
    private static final Map<String, Session> sessions = new HashMap<>();
    private static final List<Runnable> listeners = new ArrayList<>();
    private static final ExecutorService mailer = Executors.newSingleThreadExecutor(task -> new Thread(task, "mailer"));
    private static final Catalog primary = new Catalog();
    private static final Catalog mirror = new Catalog();
    private static final Index index = new Index();
    private static final List<ByteBuffer> pool = new ArrayList<>();
    private static final List<ByteBuffer> requests = new ArrayList<>();
    private static final List<ByteBuffer> responses = new ArrayList<>();
    private static final List<MappedByteBuffer> segments = new ArrayList<>();
    private static final List<ExecutorService> workers = new ArrayList<>();

    /** A thread takes its collection from here, since a lambda that captured it would be a second holder. */
    private static volatile Collection<Object> handover = Collections.emptyList();

    private static String secret = "";

    private Holdings() {}

    /** Heap and a malloc block, with the secret in both. */
    abstract static class Parcel {
        final String label = secret;
        final byte[] payload = Arrays.copyOf(label.getBytes(UTF_8), PAYLOAD);
        final long block = allocate(24 * KIB, payload);

        Parcel() {
            note(getClass().getSimpleName(), usableSize(block));
        }
    }

    static final class Session extends Parcel {}

    static final class Tile extends Parcel {}

    static final class Row extends Parcel {}

    static final class Page extends Parcel {}

    static final class Price extends Parcel {}

    static final class Callback extends Parcel {}

    static final class Upload extends Parcel {}

    static final class Mail extends Parcel implements Runnable {
        @Override
        public void run() {}
    }

    static final class Screen extends Parcel {
        void repaint() {}
    }

    static final class Catalog {
        List<Object> prices = new ArrayList<>();
    }

    static final class Index {
        long head;
    }

    static void addTo(Map<String, Subject.Step> steps) {
        steps.put("holders", words -> plant(words.text(0), words.text(1)));
        steps.put("holders-garbage", words -> dropBuffersAndDeflaters());
        steps.put("chain", words -> chain(words.number(0)));
        steps.put("kept-environment", words -> keepEnvironment());
        steps.put("native-bytes", words -> Objects.requireNonNull(NATIVE_BYTES.get(words.text(0))));
    }

    /** {@code holders SECRET FILE}. A collection moves half of the members, and the others are new. */
    @SuppressWarnings("JdkObsolete") // Each holder has a collection of another kind.
    private static long plant(String text, String file) throws Exception {
        secret = text;
        mailer.execute(Holdings::sleep);
        mirror.prices = primary.prices;
        Collection<Object> callbacks = new ArrayList<>();
        keepGlobally(callbacks);
        List<IntConsumer> fillers = new ArrayList<>(Arrays.asList(
                filler(700, Session::new, session -> sessions.put(secret + sessions.size(), session)),
                filler(620, Tile::new, give(new ArrayDeque<>(), new Thread(Holdings::render, "renderer"))::add),
                filler(550, Row::new, give(new LinkedList<>(), new Thread(Holdings::importRows, "importer"))::add),
                filler(490, Page::new, give(new ArrayList<>(), compiledExporter())::add),
                filler(430, Mail::new, mailer::execute),
                filler(380, Screen::new, screen -> listeners.add(screen::repaint)),
                filler(340, Price::new, primary.prices::add),
                filler(300, Callback::new, callbacks::add)));
        if (Arrays.stream(Thread.class.getMethods())
                .anyMatch(method -> method.getName().equals("ofVirtual"))) {
            fillers.add(filler(260, Upload::new, give(new ArrayList<>(), virtual(Holdings::upload, "uploader"))::add));
        }
        chain(0);
        slices();
        map(file);
        idleThreads();
        fillers.forEach(filler -> filler.accept(2));
        JavaSteps.collect();
        fillers.forEach(filler -> filler.accept(2));
        return PAYLOAD;
    }

    /** Adds the given part of all the members. */
    private static <T> IntConsumer filler(int count, Supplier<T> member, Consumer<T> holder) {
        return part -> {
            for (int i = 0; i < count / part; i++) {
                holder.accept(member.get());
            }
        };
    }

    private static Collection<Object> give(Collection<Object> collection, Thread taker) throws InterruptedException {
        handover = collection;
        taker.start();
        while (handover == collection) {
            Thread.sleep(1);
        }
        return collection;
    }

    private static Collection<Object> take() {
        Collection<Object> taken = handover;
        handover = Collections.emptyList();
        return taken;
    }

    private static void render() {
        tiles.set(take());
        sleep();
    }

    private static void importRows() {
        Collection<Object> rows = take();
        sleep();
        rows.clear();
    }

    private static void upload() {
        Collection<Object> uploads = take();
        sleep();
        uploads.clear();
    }

    /** Under {@code -Xbatch}, C2 has compiled the method by then. It has no branch that would undo that. */
    private static Thread compiledExporter() {
        for (int i = 0; i < 30_000; i++) {
            export(false);
        }
        return new Thread(() -> export(true), "exporter");
    }

    private static void export(boolean forEver) {
        Collection<Object> pages = take();
        nap(forEver);
        handover = pages;
    }

    private static Thread virtual(Runnable body, String name) throws ReflectiveOperationException {
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        ThreadFactory factory = (ThreadFactory)
                Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
        Thread thread = factory.newThread(body);
        thread.setName(name);
        return thread;
    }

    private static void sleep() {
        try {
            Thread.sleep(Integer.MAX_VALUE);
        } catch (InterruptedException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    /**
     * Each block points into the middle of the next, as the nodes of an intrusive list do. The JVM gets the addresses of so many
     * neighbours halfway along. Returns the bytes of all.
     */
    private static long chain(int knownToJvm) {
        for (int i = 0; i < 5_000; i++) {
            index.head = link(4 * KIB, i == 0 ? 0 : index.head + KIB);
            note("index", usableSize(index.head));
            if (i >= 2_500 && i < 2_500 + knownToJvm) {
                pointFromJvm(index.head);
            }
        }
        return Objects.requireNonNull(NATIVE_BYTES.get("index"));
    }

    /** A block keeps a thread's {@code JNIEnv}, as many libraries do. Returns the bytes of that block. */
    private static long keepEnvironment() throws InterruptedException, ExecutionException {
        idleThreads();
        long environment =
                workers.get(workers.size() - 1).submit(Holdings::environment).get();
        index.head = link(4 * KIB, environment);
        return usableSize(index.head);
    }

    private static void slices() {
        ByteBuffer block = ByteBuffer.allocateDirect(16 * MIB);
        pool.add(block);
        for (int i = 0; i < 240; i++) {
            block.limit((i + 1) * SLICE).position(i * SLICE);
            (i % 5 < 2 ? requests : responses).add(block.slice());
        }
        note("requests", (long) requests.size() * SLICE);
        note("responses", (long) responses.size() * SLICE);
    }

    private static void map(String path) throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(path, "rw")) {
            for (int i = 0; i < 11; i++) {
                // The gaps keep the kernel from merging the mappings.
                segments.add(file.getChannel().map(FileChannel.MapMode.READ_WRITE, 2L * i * MIB, MIB));
                segments.get(i).put(new byte[MIB]);
            }
        }
    }

    private static void idleThreads() throws InterruptedException, ExecutionException {
        for (int i = 0; i < 200; i++) {
            workers.add(Executors.newFixedThreadPool(1));
            workers.get(i).submit(() -> {}).get();
        }
    }

    /** It takes too little heap to cause a collection. The median leaves out what the JVM allocates meanwhile. */
    private static long dropBuffersAndDeflaters() {
        long[] sizes = new long[50];
        for (int i = 0; i < sizes.length; i++) {
            note("DirectByteBuffer", ByteBuffer.allocateDirect(200_000).capacity());
            long before = NativeSteps.inUse();
            new Deflater().setLevel(1);
            sizes[i] = NativeSteps.inUse() - before;
        }
        Arrays.sort(sizes);
        note("Deflater", sizes[sizes.length / 2] * sizes.length);
        return sizes.length;
    }

    private static void note(String name, long bytes) {
        NATIVE_BYTES.merge(name, bytes, Long::sum);
    }

    static native long allocate(int size, byte[] content);

    static native long usableSize(long block);

    /** Allocates a block with this pointer in its middle. */
    private static native long link(int size, long next);

    private static native long environment();

    /** Leaves an address in the JVM's own memory, where it looks like a stale one. */
    private static native void pointFromJvm(long block);

    static native void keepGlobally(Object object);

    private static native void nap(boolean forEver);
}
