package dev.tidemark.internal.tracker;

import dev.tidemark.internal.base.Demangler;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.linux.Folder;
import dev.tidemark.internal.linux.Proc;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import net.fornwall.jelf.ElfFile;
import net.fornwall.jelf.ElfNoteSection;
import net.fornwall.jelf.ElfSymbol;
import net.fornwall.jelf.ElfSymbolTableSection;
import org.jspecify.annotations.Nullable;

/** Names the native frames that export no symbol, from a library or its debug file, if one with the same build id is here. */
public final class Symbols {
    private static final int SECTION_OF_NOTES = 7;
    private static final int GNU_BUILD_ID = 3;
    private static final String SAME_FILE = "same file";

    private final @Nullable Proc process;
    private final Map<Frame.Module, NavigableMap<Long, ElfSymbol>> tables = new HashMap<>();

    /** Paths are those of the process while it lives, and otherwise ours. */
    public Symbols(@Nullable Proc process) {
        this.process = process;
    }

    private FileChannel open(String path) throws IOException {
        if (process != null && process.alive()) {
            return Folder.read(process, path);
        } else if (!Files.isRegularFile(Path.of(path))) {
            throw new NoSuchFileException(path);
        }
        return FileChannel.open(Path.of(path));
    }

    public Tracking name(Tracking tracking) {
        return tracking.withSites(tracking.sites().stream().map(this::name).toList());
    }

    public Site name(Site site) {
        return site.withFrames(site.frames().stream().map(this::name).toList());
    }

    private Frame name(Frame frame) {
        if (frame instanceof Frame.Native unnamed && frame.name().isEmpty()) {
            Map.Entry<Long, ElfSymbol> below =
                    tables.computeIfAbsent(unnamed.module(), this::table).floorEntry(unnamed.offset());
            if (below != null && unnamed.offset() - below.getKey() < below.getValue().st_size) {
                return new Frame.Native(Demangler.name(nameOf(below.getValue())), unnamed.module(), unnamed.offset());
            }
        }
        return frame;
    }

    private static String nameOf(ElfSymbol symbol) {
        try {
            return Objects.requireNonNullElse(symbol.getName(), "");
        } catch (RuntimeException damaged) {
            return "";
        }
    }

    private NavigableMap<Long, ElfSymbol> table(Frame.Module module) {
        NavigableMap<Long, ElfSymbol> table = new TreeMap<>();
        String id = module.buildId();
        if (id.length() > 2 && module.path().startsWith("/")) {
            String debug = "/usr/lib/debug/.build-id/" + id.substring(0, 2) + "/" + id.substring(2) + ".debug";
            for (String path : List.of(module.path(), debug)) {
                if (table.isEmpty()) {
                    read(path, id, table);
                }
            }
        }
        return table;
    }

    /** What stands for the build id of a mapping whose very file is here, by its path and inode. It is empty for any other. */
    public static String buildIdIfSameFile(Mapping mapping) {
        try {
            Path file = Path.of(mapping.path());
            return Files.isRegularFile(file)
                            && Files.getAttribute(file, "unix:ino").equals(mapping.inode())
                    ? SAME_FILE
                    : "";
        } catch (IOException | InvalidPathException | UnsupportedOperationException absent) {
            return "";
        }
    }

    private void read(String path, String buildId, NavigableMap<Long, ElfSymbol> into) {
        try {
            try (FileChannel channel = open(path)) {
                ElfFile elf = ElfFile.from(channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size()));
                boolean same = buildId.equals(SAME_FILE)
                        || elf.sectionsOfType(SECTION_OF_NOTES).stream()
                                .anyMatch(section -> section instanceof ElfNoteSection note
                                        && note.n_type == GNU_BUILD_ID
                                        && HexFormat.of()
                                                .formatHex(note.descriptorBytes())
                                                .equals(buildId));
                ElfSymbolTableSection all = same ? elf.getSymbolTableSection() : null;
                // The tracker has named the exported functions itself.
                ElfSymbolTableSection symbols =
                        all == null && buildId.equals(SAME_FILE) ? elf.getDynamicSymbolTableSection() : all;
                for (ElfSymbol symbol : symbols == null ? new ElfSymbol[0] : symbols.symbols) {
                    if (symbol.getType() == ElfSymbol.STT_FUNC && symbol.st_size > 0) {
                        into.put(symbol.st_value, symbol);
                    }
                }
            }
        } catch (IOException | RuntimeException | OutOfMemoryError | InternalError unreadable) {
            // A damaged file can claim tables of any size. Its frames keep their offsets.
            into.clear();
        }
    }
}
