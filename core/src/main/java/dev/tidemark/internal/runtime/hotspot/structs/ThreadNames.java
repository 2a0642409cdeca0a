package dev.tidemark.internal.runtime.hotspot.structs;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.runtime.KernelName;
import java.nio.charset.StandardCharsets;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The full names of Java threads, of which the kernel keeps only 15 bytes, read from their {@code Thread} objects with no
 * pause. Where the name lies in such an object differs between JDKs and flags, so it is searched for: it is the string
 * that fits what the kernel has. The same test rejects an object that the collector has moved meanwhile.
 */
final class ThreadNames {

    private static final int MAX_SEARCHES = 8;
    static final int MAX_FIELD = 256;
    private static final int MAX_NAME = 200;
    private static final int COMPACT_CLASS_SHIFT = 42;

    private final VmStructs structs;
    private final MemoryReader reader;
    private final boolean compressed;
    private final long base;
    private final int shift;

    private @Nullable Layout layout;
    private @Nullable Long arrayClass;
    private int searches;

    /** Offsets of {@code Thread.name}, of {@code String.value} and of an array's length, and the bytes of a character. */
    private record Layout(int name, int value, int length, int width) {}

    ThreadNames(VmStructs structs, Flags flags) {
        this.structs = structs;
        this.reader = structs.reader();
        this.compressed = flags.on("UseCompressedOops");
        String prefix = Stream.of("Universe::_narrow_oop.", "CompressedOops::_narrow_oop.")
                .filter(name -> structs.has(name + "_base"))
                .findFirst()
                .orElse("CompressedOops::");
        this.base = structs.word(prefix + "_base");
        this.shift = reader.int32(structs.address(0, prefix + "_shift"));
    }

    /** The name of a {@code JavaThread}, if it fits what the kernel has. */
    Optional<String> completed(long thread, KernelName kept) {
        long object = object(thread);
        if (layout == null && kept.mayBeCut() && searches++ < MAX_SEARCHES) {
            layout = search(object, kept);
        }
        Layout at = layout;
        if (at == null) {
            return Optional.empty();
        }
        Optional<String> name = Stream.of(false, true)
                .map(wide -> text(object, at, wide))
                .filter(text -> !text.isEmpty() && fits(kept, text))
                .findFirst();
        if (name.isPresent() && arrayClass == null) {
            arrayClass = arrayClass(object, at);
        }
        return name;
    }

    /**
     * Reads a name that differs from the kernel's, as that of the main thread or of one that another has renamed. The
     * only check is then that its characters are in an array of the same class as those of a name that was checked.
     */
    Optional<String> renamed(long thread) {
        long object = object(thread);
        Layout at = layout;
        if (at == null || arrayClass == null || arrayClass(object, at) != arrayClass) {
            return Optional.empty();
        }
        String narrow = text(object, at, false);
        return Optional.of(narrow.indexOf(0) < 0 ? narrow : text(object, at, true))
                .filter(name -> !name.isEmpty());
    }

    long object(long thread) {
        long field = structs.word(thread, "JavaThread::_threadObj");
        // The JDKs that keep a linked list hold the object itself, and later ones a handle to it.
        return structs.has("Threads::_thread_list") ? field : reader.word(field);
    }

    private @Nullable Layout search(long thread, KernelName kept) {
        int step = compressed ? 4 : 8;
        for (int name = 8; name < MAX_FIELD; name += step) {
            for (int value = 8; value <= 24 && reference(thread + name) != 0; value += step) {
                for (int length = 8; length <= 16; length += 4) {
                    for (int width = 1; width <= 2; width++) {
                        Layout candidate = new Layout(name, value, length, width);
                        if (fits(kept, text(thread, candidate, false))) {
                            return candidate;
                        }
                    }
                }
            }
        }
        return null;
    }

    /** Of a very long name only the start is read. */
    private static boolean fits(KernelName kept, String text) {
        return text.length() < MAX_NAME ? kept.fits(text) : text.startsWith(kept.start());
    }

    /** Since JDK 9 the array is of bytes, and a string that is not all Latin-1 takes two for each character. */
    private String text(long thread, Layout at, boolean wide) {
        long array = array(thread, at);
        int size = (int) Math.max(0, Math.min(2 * MAX_NAME, (long) reader.int32(array + at.length()) * at.width()));
        String text = new String(
                reader.bytes(array + at.length() + 4, size),
                wide || at.width() == 2 ? StandardCharsets.UTF_16LE : ISO_8859_1);
        return text.substring(0, Math.min(MAX_NAME, text.length()));
    }

    private long array(long thread, Layout at) {
        return reference(reference(thread + at.name()) + at.value());
    }

    /** What lies between an array's mark word and its length. A compact header has it in the mark word's high bits. */
    private long arrayClass(long thread, Layout at) {
        long array = array(thread, at);
        return switch (at.length()) {
            case 8 -> reader.word(array) >>> COMPACT_CLASS_SHIFT;
            case 12 -> reader.int32(array + 8);
            default -> reader.word(array + 8);
        };
    }

    private long reference(long address) {
        long value = compressed ? Integer.toUnsignedLong(reader.int32(address)) : reader.word(address);
        return compressed && value != 0 ? base + (value << shift) : value;
    }
}
