package dev.tidemark.internal.runtime.hotspot;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.runtime.hotspot.structs.Flags;
import dev.tidemark.internal.runtime.hotspot.structs.VmStructs;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Counts class loaders by type, from memory where that is open and else from {@code VM.classloader_stats}. */
final class ClassLoaders {
    private static final int MAX_LOADERS = 1_000_000;
    private static final int TYPES_KEPT = 10;
    private static final int MAX_NAME = 500;
    private static final Pattern STATS =
            Pattern.compile("0x\\p{XDigit}+ +0x\\p{XDigit}+ +0x\\p{XDigit}+ +(\\d{1,9}) +\\d+ +\\d+ +([^ <]\\S*)\\s*");

    private final Map<String, Vm.Loaders> byType = new HashMap<>();

    private ClassLoaders() {}

    static List<Vm.Loaders> parse(List<String> stats) {
        ClassLoaders loaders = new ClassLoaders();
        for (String line : stats) {
            Matcher row = STATS.matcher(line);
            if (row.matches()) {
                loaders.add(row.group(2), Integer.parseInt(row.group(1)) <= Vm.Loaders.FEW_CLASSES);
            }
        }
        return loaders.mostNumerous();
    }

    /** Follows the list of {@code ClassLoaderData} while the JVM runs. */
    static List<Vm.Loaders> read(VmStructs structs, Flags flags, Deadline deadline) {
        ClassLoaders loaders = new ClassLoaders();
        Map<Long, String> names = new HashMap<>();
        Function<Long, String> name = klass -> names.computeIfAbsent(klass, key -> className(structs, key));
        String hidden = structs.has("ClassLoaderData::_is_anonymous")
                ? "ClassLoaderData::_is_anonymous"
                : "ClassLoaderData::_has_class_mirror_holder";
        long data = structs.word("ClassLoaderDataGraph::_head");
        for (int i = 0; data != 0 && i < MAX_LOADERS && !deadline.passed(); i++) {
            // A lambda or other hidden class has an entry of its own, which is no loader.
            if (structs.reader().uint8(structs.address(data, hidden)) == 0) {
                String type = type(structs, flags, data, name);
                if (!type.isEmpty()) {
                    loaders.add(type, holdsFewClasses(structs, data));
                }
            }
            data = structs.word(data, "ClassLoaderData::_next");
        }
        return loaders.mostNumerous();
    }

    private static String type(VmStructs structs, Flags flags, long data, Function<Long, String> name) {
        MemoryReader reader = structs.reader();
        if (structs.has("ClassLoaderData::_klasses")) {
            // The loader's class is not exported. It follows the link to the next entry, or a second such link.
            long link = structs.address(data, "ClassLoaderData::_next");
            long first = reader.word(link + 8);
            return name.apply(first != 0 ? first : reader.word(link + 16));
        }
        // JDK 8 has only the loader itself, an object whose second word gives its class.
        long loader = structs.word(data, "ClassLoaderData::_class_loader");
        if (loader == 0 || !flags.on("UseCompressedClassPointers")) {
            return loader == 0 ? "" : name.apply(reader.word(loader + 8));
        }
        int shift = reader.int32(structs.address(0, "Universe::_narrow_klass._shift"));
        return name.apply(structs.word("Universe::_narrow_klass._base")
                + (Integer.toUnsignedLong(reader.int32(loader + 8)) << shift));
    }

    private static boolean holdsFewClasses(VmStructs structs, long data) {
        long klass = structs.word(data, "ClassLoaderData::_klasses");
        for (int i = 0; i < Vm.Loaders.FEW_CLASSES && klass != 0; i++) {
            klass = structs.word(klass, "Klass::_next_link");
        }
        return klass == 0 && structs.has("ClassLoaderData::_klasses");
    }

    private static String className(VmStructs structs, long klass) {
        long symbol = structs.word(klass, "Klass::_name");
        int length = structs.reader().uint16(structs.address(symbol, "Symbol::_length"));
        byte[] name = structs.reader().bytes(structs.address(symbol, "Symbol::_body"), length > MAX_NAME ? 0 : length);
        return new String(name, UTF_8).replace('/', '.');
    }

    private void add(String type, boolean small) {
        byType.merge(
                type,
                new Vm.Loaders(type, 1, small ? 1 : 0),
                (a, b) -> new Vm.Loaders(type, a.count() + b.count(), a.small() + b.small()));
    }

    private List<Vm.Loaders> mostNumerous() {
        return byType.values().stream()
                .sorted(Comparator.comparingInt(Vm.Loaders::count).reversed())
                .limit(TYPES_KEPT)
                .toList();
    }
}
