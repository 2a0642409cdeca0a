package dev.tidemark.internal.runtime.hotspot.structs;

import dev.tidemark.VmFlag;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.linux.Library;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The table that {@code libjvm.so} exports for debuggers: the offset of each listed field, the address of each listed
 * static, and the size of each type. Names read {@code Type::field}.
 */
public final class VmStructs {
    private static final int MAX_ENTRIES = 10_000;
    private static final int MAX_ARGUMENTS_SIZE = 4 << 20;
    private static final int EXPERIMENTAL = 1 << 7;
    private static final List<VmFlag.Origin> ORIGINS = List.of(
            VmFlag.Origin.DEFAULT,
            VmFlag.Origin.COMMAND_LINE,
            VmFlag.Origin.ENVIRONMENT,
            VmFlag.Origin.CONFIG_FILE,
            VmFlag.Origin.MANAGEMENT,
            VmFlag.Origin.ERGONOMIC,
            VmFlag.Origin.ATTACH,
            VmFlag.Origin.OTHER);
    private static final Set<String> SWITCHES = Set.of(
            "UseBiasedLocking",
            "UseG1GC",
            "UseParallelGC",
            "UseSerialGC",
            "UseZGC",
            "UseShenandoahGC",
            "UseEpsilonGC",
            "UseConcMarkSweepGC",
            "DisableExplicitGC",
            "ExplicitGCInvokesConcurrent",
            "DisableAttachMechanism",
            "UseCompressedOops",
            "UseCompressedClassPointers",
            "UseCompactObjectHeaders",
            "ZGenerational");

    private final MemoryReader reader;
    private final Library library;
    private final Map<String, Long> fields = new HashMap<>();
    private final Map<String, Long> sizes = new HashMap<>();
    private final Map<String, Long> typeNames = new HashMap<>();

    private VmStructs(MemoryReader reader, Library library) {
        this.reader = reader;
        this.library = library;
        long typeName = exported("StructEntryTypeNameOffset");
        long fieldName = exported("StructEntryFieldNameOffset");
        long isStatic = exported("StructEntryIsStaticOffset");
        long fieldType = exported("StructEntryTypeStringOffset");
        long offset = exported("StructEntryOffsetOffset");
        long address = exported("StructEntryAddressOffset");
        for (long entry : entries("Structs", "StructEntryArrayStride", typeName)) {
            String field =
                    reader.string(reader.word(entry + typeName)) + "::" + reader.string(reader.word(entry + fieldName));
            fields.put(field, reader.word(entry + (reader.int32(entry + isStatic) != 0 ? address : offset)));
            typeNames.put(field, reader.word(entry + fieldType));
        }
        long name = exported("TypeEntryTypeNameOffset");
        long size = exported("TypeEntrySizeOffset");
        for (long entry : entries("Types", "TypeEntryArrayStride", name)) {
            sizes.put(reader.string(reader.word(entry + name)), reader.word(entry + size));
        }
    }

    /** The result is empty for another kind of JVM, a 32-bit one, or one whose library is still being loaded. */
    public static Optional<VmStructs> read(MemoryReader reader) {
        return Library.find(reader, "libjvm.so"::equals)
                .map(library -> new VmStructs(reader, library))
                .filter(structs -> structs.has("Universe::_collectedHeap"));
    }

    private long exported(String name) {
        return reader.word(library.symbol("gHotSpotVM" + name));
    }

    private List<Long> entries(String table, String stride, long nameOffset) {
        List<Long> entries = new ArrayList<>();
        long step = exported(stride);
        for (long entry = exported(table);
                reader.word(entry + nameOffset) != 0 && entries.size() < MAX_ENTRIES;
                entry += step) {
            entries.add(entry);
        }
        return entries;
    }

    public MemoryReader reader() {
        return reader;
    }

    public Library library() {
        return library;
    }

    public boolean has(String field) {
        return fields.containsKey(field);
    }

    /** The address of a field of the object at {@code base}, or of a static if that is 0. It is 0 if either is missing. */
    public long address(long base, String field) {
        Long offset = fields.get(field);
        return offset == null ? 0 : base + offset;
    }

    /** Whether a field has 16 bits. Some have 32 in one JDK and 16 in the next. */
    public boolean isShort(String field) {
        return has(field)
                && Set.of("uint16_t", "int16_t", "u2").contains(reader.string(typeNames.getOrDefault(field, 0L)));
    }

    public long word(long base, String field) {
        return reader.word(address(base, field));
    }

    public long word(String staticField) {
        return word(0, staticField);
    }

    public long size(String type) {
        return sizes.getOrDefault(type, 0L);
    }

    /** The JVM's release, as {@code java.vm.version} gives it. */
    public String release() {
        return reader.string(word("Abstract_VM_Version::_s_vm_release"));
    }

    /** What {@code RuntimeMXBean.getInputArguments} gives: the flags from a flags file, and then the options. */
    public List<String> arguments() {
        reader.forget();
        List<String> arguments = new ArrayList<>();
        for (String kind : List.of("flags", "args")) {
            long array = word("Arguments::_jvm_" + kind + "_array");
            int count = Math.min(MAX_ENTRIES, reader.int32(address(0, "Arguments::_num_jvm_" + kind)));
            for (int i = 0, room = MAX_ARGUMENTS_SIZE; i < count && room > 0; i++) {
                String argument = reader.text(reader.word(array + 8L * i), room);
                arguments.add((kind.equals("flags") ? "-XX:" : "") + argument);
                room -= argument.length();
            }
        }
        return arguments;
    }

    /** Reads the flags' origins on JDK 8, which does not print them. They are the low bits of each flag's own flags. */
    public Map<String, VmFlag.Origin> originsInJdk8() {
        reader.forget();
        Map<String, VmFlag.Origin> origins = new HashMap<>();
        for (long i = 0; i < Math.min(MAX_ENTRIES, word("Flag::numFlags")); i++) {
            long flag = word("Flag::flags") + i * size("Flag");
            int origin = reader.int32(address(flag, "Flag::_flags")) & 15;
            origins.put(reader.string(word(flag, "Flag::_name")), ORIGINS.get(Math.min(origin, ORIGINS.size() - 1)));
        }
        return origins;
    }

    /** The flags that matter here, as they are now, whichever way they were set. */
    public Flags flags() {
        String type = has("JVMFlag::flags") ? "JVMFlag" : "Flag";
        long table = word(type + "::flags");
        long count = Math.min(MAX_ENTRIES, word(type + "::numFlags"));
        long nameOffset = address(0, type + "::_name");
        Map<String, String> values = new HashMap<>();
        for (long i = 0; i < count; i++) {
            long flag = table + i * size(type);
            String name = reader.string(reader.word(flag + nameOffset));
            if (SWITCHES.contains(name)) {
                values.put(name, String.valueOf(reader.uint8(word(flag, type + "::_addr")) != 0));
            } else if (name.equals("MaxHeapSize")) {
                values.put(name, String.valueOf(reader.word(word(flag, type + "::_addr"))));
            } else if (name.equals("ObjectAlignmentInBytes")) {
                values.put(name, String.valueOf(reader.int32(word(flag, type + "::_addr"))));
            } else if (name.equals("TrimNativeHeapInterval")
                    && (reader.int32(address(flag, type + "::_flags")) & EXPERIMENTAL) == 0) {
                values.put(name, String.valueOf(reader.int32(word(flag, type + "::_addr"))));
            } else if (name.equals("NativeMemoryTracking")) {
                values.put(name, reader.string(reader.word(word(flag, type + "::_addr"))));
            }
        }
        return new Flags(values);
    }
}
