package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.base.Demangler;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.image.Pages;
import dev.tidemark.internal.linux.Library;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Names a block by the C++ type information that its first word leads to. Nothing but a library's constants is read for that. */
final class NativeTypes {
    private static final Pattern MANGLED = Pattern.compile("\\*?([NSZ\\d]\\w{2,500})");
    /** {@code make_shared} puts the object after its counts, in a block whose own type says little. */
    private static final Pattern SHARED =
            Pattern.compile("(?:St23_Sp_counted_ptr_inplace|NSt\\w{2,8}20__shared_ptr_emplace)I(.*)");

    private static final Pattern SHARED_WITH_JVM =
            Pattern.compile("ld-|lib(?:c|m|dl|rt|pthread|java|jimage|jli|zip|instrument|stdc\\+\\+|gcc_s)[.-]");
    private static final int MAX_VTABLES = 100_000;

    private final MemoryReader reader;
    private final Map<String, Map<Long, Supplier<String>>> exported = new HashMap<>();
    private final Map<String, Code> byPath = new HashMap<>();
    private final Map<Long, Optional<String>> byVtable = new HashMap<>();

    /** Whose code or constants an address is in. The system's libraries serve both. */
    enum Code {
        JVM,
        LIBRARY,
        NEITHER
    }

    NativeTypes(MemoryReader reader) {
        this.reader = reader;
    }

    Code codeAt(long address) {
        Mapping mapping = address < Pages.PAGE ? null : reader.space().at(address);
        return mapping == null || !mapping.file()
                ? Code.NEITHER
                : byPath.computeIfAbsent(mapping.path(), path -> code(mapping.fileName()));
    }

    private static Code code(String file) {
        if (file.equals("libjvm.so")) {
            return Code.JVM;
        }
        return file.contains(".so") && !SHARED_WITH_JVM.matcher(file).lookingAt() ? Code.LIBRARY : Code.NEITHER;
    }

    Optional<String> of(long firstWord) {
        if ((firstWord & 7) != 0 || !inLibrary(firstWord) || byVtable.size() >= MAX_VTABLES) {
            return Optional.empty();
        }
        return byVtable.computeIfAbsent(firstWord, this::read);
    }

    /** A vtable has the address of the type's information just before its functions, and that has the address of the name second. */
    private Optional<String> read(long vtable) {
        long information = reader.word(vtable - Long.BYTES);
        long name = inLibrary(information) ? reader.word(information + Long.BYTES) : 0;
        Matcher mangled = MANGLED.matcher(
                information == 0
                        ? exportedName(vtable)
                        : inLibrary(name) && !isWritable(name) ? reader.string(name) : "");
        if (!mangled.matches()) {
            return Optional.empty();
        }
        Matcher shared = SHARED.matcher(mangled.group(1));
        return Optional.of(Demangler.name("_Z" + (shared.matches() ? shared.group(1) : mangled.group(1))))
                .filter(type -> !type.startsWith("_Z"));
    }

    /** A library that was built without type information may still export its vtables, each from two words before its functions. */
    private String exportedName(long vtable) {
        Mapping mapping = Objects.requireNonNull(reader.space().at(vtable));
        String symbol = exported.computeIfAbsent(
                        mapping.path(),
                        path -> Library.at(reader, mapping)
                                .map(Library::variables)
                                .orElse(Map.of()))
                .getOrDefault(vtable - 2 * Long.BYTES, () -> "")
                .get();
        return symbol.startsWith("_ZTV") ? symbol.substring("_ZTV".length()) : "";
    }

    private boolean inLibrary(long address) {
        Mapping mapping = address < Pages.PAGE ? null : reader.space().at(address);
        return mapping != null && mapping.file() && mapping.fileName().contains(".so");
    }

    private boolean isWritable(long address) {
        return Objects.requireNonNull(reader.space().at(address)).has(Mapping.WRITE);
    }
}
