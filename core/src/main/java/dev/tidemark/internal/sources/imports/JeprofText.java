package dev.tidemark.internal.sources.imports;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.diagnosis.catalogue.Catalogue;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.runtime.Category;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.tracker.Frame;
import dev.tidemark.internal.tracker.NativeStacks;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Site;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * The output of {@code jeprof --text}. It has no stacks, only each function with all that it calls. So it is divided by functions that
 * do not call each other: the native methods, and the JVM's own malloc.
 */
public final class JeprofText {
    private static final int MAX_FUNCTIONS = 100_000;
    private static final int FUNCTIONS_SHOWN = 200;
    private static final Pattern TOTAL = Pattern.compile("Total: (-?\\d{1,15}(?:\\.\\d)?) (MB|B|objects)\\b");
    private static final Pattern ROW =
            Pattern.compile("(?m)\\d% ++-?[\\d.]{3,7}% ++(\\d{1,15}(?:\\.\\d)?) ++[\\d.]{3,7}% ([^\\r\\n]{1,500})");

    /** These are on every stack, or are only addresses. */
    private static final Pattern SAYS_NOTHING = Pattern.compile(
            "\\?\\?.*|(?:0x)?\\p{XDigit}{8,16}|_*(?:je_|prof_|imalloc|ialloc|tsd_|libc_|clone|GI_|start_thread|pthread_|Unwind).*|.*[mc]alloc_default|(?:m|c|re)alloc|posix_memalign|aligned_alloc|operator new.*|thread_native_entry|java_start|Thread::call_run|(?:Thread)?JavaMain|JavaCalls::.*");

    /** These go on into the JVM, which then calls malloc. */
    private static final Pattern INTO_THE_JVM =
            Pattern.compile("(?:java\\.(?:lang|security)|jdk\\.internal|sun\\.(?:reflect|instrument|misc))\\..*");

    /** Where the walk of a stack ended inside zlib, these stand for its native methods. */
    private static final Map<String, String> ZLIB = Map.of(
            "deflateInit2_",
            "java.util.zip.Deflater.init",
            "inflateInit2_",
            "java.util.zip.Inflater.init",
            "updatewindow",
            "java.util.zip.Inflater.inflate");

    private JeprofText() {}

    public static Optional<History> parse(Path file, String text) {
        MatchResult total = text.contains("Total: ") && text.contains("% ")
                ? Texts.find(TOTAL, text).orElse(null)
                : null;
        if (total == null) {
            return Optional.empty();
        } else if (total.group(2).equals("objects")) {
            throw new Problem(
                    file + " is jeprof's count of objects",
                    "run 'jeprof --text' without --inuse_objects, or give its heap file");
        }
        ToLongFunction<String> bytes = figure -> (long) Math.max(
                0,
                Math.min(1L << 44, Double.parseDouble(figure) * (total.group(2).equals("MB") ? MIB : 1)));
        Map<String, Long> functions = new LinkedHashMap<>();
        ROW.matcher(text)
                .results()
                .limit(MAX_FUNCTIONS)
                .forEach(row -> functions.merge(
                        row.group(2).replaceFirst("(?:@+\\w+| \\(inline\\)| /.*)?\\s*+$", ""),
                        bytes.applyAsLong(row.group(1)),
                        Math::max));
        if (functions.isEmpty()) {
            return Optional.empty();
        }
        functions.keySet().removeIf(name -> SAYS_NOTHING.matcher(name).matches());
        long all = bytes.applyAsLong(total.group(1));
        History.Builder draft = new History.Builder(History.JEPROF);
        draft.allocator = Malloc.JEMALLOC;
        draft.stacks = new History.Stacks(sites(functions, all), List.of(), "");
        draft.notes.add(
                "jeprof's figures are estimated from samples, and have no Java frames. 'tidemark leaks PID' names the line.");
        return Optional.of(draft.add(new Breakdown(
                        Breakdown.Origin.FUNCTIONS,
                        new Category(Breakdown.TOTAL, null, all, null, null),
                        functions.entrySet().stream()
                                .sorted(Map.Entry.<String, Long>comparingByValue()
                                        .reversed())
                                .limit(FUNCTIONS_SHOWN)
                                .map(function -> new Category(function.getKey(), null, function.getValue(), null, null))
                                .toList()))
                .build());
    }

    private static List<Site> sites(Map<String, Long> functions, long all) {
        List<Site> sites = new ArrayList<>();
        long unsafe = 0;
        for (Map.Entry<String, Long> function : functions.entrySet()) {
            Frame.Java method = NativeStacks.javaMethod(function.getKey()).orElse(null);
            if (method != null && Site.callsUnsafe(List.of(method))) {
                unsafe += function.getValue();
                sites.add(site(Owner.JVM, function.getValue(), List.of(method)));
            } else if (method != null && !INTO_THE_JVM.matcher(method.name()).matches()) {
                sites.add(site(library(method.name()), function.getValue(), List.of(method)));
            }
        }
        if (sites.stream()
                .noneMatch(site -> site.frames().get(0).name().matches("java\\.util\\.zip\\.(De|In)flater\\..*"))) {
            ZLIB.forEach((function, method) -> sites.add(
                    site(library(method), functions.getOrDefault(function, 0L), List.of(new Frame.Java(method, 0)))));
        }
        sites.add(site(
                Owner.JVM,
                functions.getOrDefault("os::malloc", 0L) + functions.getOrDefault("os::realloc", 0L) - unsafe,
                List.of(new Frame.Native("os::malloc", new Frame.Module(Owner.JVM, ""), 0))));
        sites.removeIf(site -> site.live() <= 0);
        long rest = all - sites.stream().mapToLong(Site::live).sum();
        if (rest > all / 50) {
            sites.add(site(ownerOfRest(functions, sites, rest), rest, List.of()));
        }
        sites.sort(Comparator.comparingLong(site -> -site.live()));
        return sites;
    }

    /** A function is only named if it is of the right size, and too large to be part of what has an owner. */
    private static String ownerOfRest(Map<String, Long> functions, List<Site> named, long rest) {
        long others = named.stream().mapToLong(Site::live).sum();
        return functions.entrySet().stream()
                .filter(function -> function.getValue() > others && function.getValue() >= rest / 10 * 8)
                .map(function -> "the function " + function.getKey())
                .findFirst()
                .orElse("code that jeprof does not name");
    }

    private static String library(String method) {
        String type = method.substring(0, Math.max(0, method.lastIndexOf('.')));
        return Catalogue.libraryOfClass(type).orElse("the native code of " + type);
    }

    private static Site site(String owner, long bytes, List<Frame> frames) {
        return new Site(owner, false, bytes, 0, 0, 0, 0, frames);
    }
}
