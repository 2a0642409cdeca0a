package dev.tidemark.internal.sources.imports;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.tracker.Frame;
import dev.tidemark.internal.tracker.NativeStacks;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Site;
import dev.tidemark.internal.tracker.Symbols;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A heap file of jemalloc's profiler: sampled stacks as addresses, and then the process's memory map. */
public final class JemallocProfile {
    private static final String MAP = "MAPPED_LIBRARIES:";
    private static final int MAX_STACKS = 200_000;
    private static final int MAX_SITES = 10_000;
    private static final int MAX_FRAMES = 90;
    private static final Pattern START = Pattern.compile("heap_v2/(\\d{1,15})");
    private static final Pattern STACK =
            Pattern.compile("@((?: 0x\\p{XDigit}{1,16}+){1,1000}+)\\s++t\\*: (\\d{1,15}): (\\d{1,15})");
    private static final Pattern FILE_NAME =
            Pattern.compile(".*\\.(\\d{1,9})\\.\\d{1,9}\\.(?:[imu]\\d{1,9}|f)\\.heap(?:\\.gz)?");

    private final AddressSpace space;
    private final Map<String, Frame.Module> modules = new HashMap<>();
    private final Map<String, Long> bases = new HashMap<>();
    private final Symbols symbols = new Symbols(null);

    private JemallocProfile(AddressSpace space) {
        this.space = space;
        space.mappings().forEach(mapping -> bases.putIfAbsent(mapping.path(), mapping.start() - mapping.offset()));
    }

    public static Optional<History> parse(Path file, String text) {
        Long interval = text.contains("heap_v2/") ? Texts.number(START, text) : null;
        if (interval == null) {
            return Optional.empty();
        }
        int map = text.indexOf(MAP);
        JemallocProfile profile = new JemallocProfile(SmapsText.all(map < 0 ? "" : text.substring(map)).stream()
                .map(MemoryMap::space)
                .findFirst()
                .orElseThrow(() -> new Problem(
                        file + " is a heap file of jemalloc's that ends before its list of libraries",
                        "copy it again, whole")));
        List<Site> sites = STACK.matcher(text)
                .results()
                .limit(MAX_STACKS)
                .map(stack -> Sample.of(stack, interval))
                .filter(sample -> sample.bytes() > 0)
                .sorted(Comparator.comparingLong(sample -> -sample.bytes()))
                .limit(MAX_SITES)
                .map(profile::site)
                .toList();
        History.Builder draft = new History.Builder(History.HEAP_PROFILE);
        Matcher name = FILE_NAME.matcher(String.valueOf(file.getFileName()));
        draft.pid = name.matches() ? Long.valueOf(name.group(1)) : null;
        draft.mark = Optional.of(profile.bases)
                .flatMap(all -> all.entrySet().stream()
                        .filter(each -> each.getKey().endsWith("/" + Owner.JVM))
                        .findFirst())
                .map(library -> "address " + Long.toHexString(library.getValue()))
                .orElse(null);
        draft.allocator = Malloc.JEMALLOC;
        draft.stacks = new History.Stacks(sites, List.of(), "");
        draft.notes.add(
                "jemalloc's profile is estimated from samples, and has no Java frames. 'tidemark leaks PID' names the line.");
        if (profile.modules.values().stream()
                .anyMatch(module -> module.buildId().isEmpty() && module.name().equals(Owner.JVM))) {
            draft.notes.add(
                    "The libraries of that process are not here, so its functions have no names. Run this where the file was made, or add the output of 'jeprof --text'.");
        }
        return Optional.of(draft.build());
    }

    private record Sample(String addresses, long bytes, long blocks) {
        /** A block is sampled with a chance that grows with its size. */
        static Sample of(MatchResult stack, long interval) {
            double blocks = Long.parseLong(stack.group(2));
            double bytes = Long.parseLong(stack.group(3));
            double chance = blocks == 0 || bytes == 0 || interval <= 1 ? 1 : -Math.expm1(-bytes / blocks / interval);
            return new Sample(stack.group(1), (long) Math.min(1L << 44, bytes / chance), (long)
                    Math.min(1L << 44, blocks / chance));
        }
    }

    /** The walk of a stack goes astray at the first Java frame, which is in no library. */
    private Site site(Sample sample) {
        List<Frame> frames = new ArrayList<>();
        for (String word : sample.addresses().strip().split(" ", MAX_FRAMES + 1)) {
            long address = word.contains(" ") ? 0 : Long.parseUnsignedLong(word.substring(2), 16);
            Mapping code = space.at(address);
            if (code == null || !code.file()) {
                break;
            }
            frames.add(new Frame.Native(
                    "",
                    modules.computeIfAbsent(
                            code.path(), path -> new Frame.Module(path, Symbols.buildIdIfSameFile(code))),
                    address - 1 - bases.getOrDefault(code.path(), 0L)));
        }
        return NativeStacks.site(
                symbols.name(new Site("", false, 0, 0, 0, 0, 0, frames)).frames(), sample.bytes(), sample.blocks());
    }
}
