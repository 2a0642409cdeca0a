package dev.tidemark.internal.runtime.hotspot;

import static dev.tidemark.internal.base.Sizes.KIB;
import static dev.tidemark.internal.image.Pages.PAGE;

import dev.tidemark.internal.allocator.MallocTotals;
import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Region;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads ranges and totals out of {@code VM.info}, {@code GC.heap_info}, {@code Compiler.codecache} and {@code VM.metaspace}. */
public final class VmText {
    private static final String ADDRESS = "0x0{0,4}([0-7]?\\p{XDigit}{1,15})";
    private static final String RANGE = "\\[" + ADDRESS + ", ?(?:0x\\p{XDigit}+, ?){0,2}" + ADDRESS + "[)\\]].*";
    private static final Pattern HEAP = Pattern.compile(
            " *(?:(?:garbage-first heap|PSYoungGen|ParOldGen|PSOldGen|def new generation|par new generation|DefNew|[Tt]enured"
                    + "|concurrent mark-sweep generation)[^\\[]*|- )" + RANGE);
    private static final Pattern CODE = Pattern.compile(" *bounds " + RANGE);
    private static final Pattern CARDS = Pattern.compile("Card table byte_map: " + RANGE);
    private static final Pattern BITMAP = Pattern.compile(" *(?:\\w+ )?Bits: +" + RANGE);
    private static final Pattern OLD_NODE = Pattern.compile(" +" + RANGE);
    private static final Pattern NODE =
            Pattern.compile(".*node #\\d+: base " + ADDRESS + ": reserved= *(\\d{1,12})[.,]00 KB.*");
    private static final Pattern C_HEAP =
            Pattern.compile("C-Heap outstanding allocations: (\\d{1,12})K, retained: (\\d{1,12})K *");
    private static final Pattern GLIBC = Pattern.compile("libc: ?glibc (2\\.[0-9.]+) .*");

    private VmText() {}

    /** Drops the long tables of {@code VM.info} as they arrive: heap regions, events and the memory map. */
    static boolean worthKeeping(String line) {
        return line.length() < 200
                && !line.startsWith("|")
                && (line.contains("[0x")
                        || line.startsWith("C-Heap")
                        || line.startsWith("libc:")
                        || line.startsWith("Heap:"));
    }

    public static List<Region> regions(List<String> lines) {
        List<Region> regions = new ArrayList<>();
        for (String line : lines) {
            add(regions, HEAP.matcher(line), Kind.JAVA_HEAP, Parts.HEAP);
            add(regions, CODE.matcher(line), Kind.CODE_CACHE, Parts.CODE);
            add(regions, CARDS.matcher(line), Kind.GC, Parts.CARD_TABLES);
            add(regions, BITMAP.matcher(line), Kind.GC, Parts.MARK_BITMAPS);
        }
        return regions;
    }

    /** Parses the output of {@code VM.metaspace vslist}. */
    static List<Region> metaspace(List<String> lines) {
        List<Region> regions = new ArrayList<>();
        String name = Parts.METADATA;
        for (String line : lines) {
            String heading = line.strip();
            if (heading.equals("Class:") || heading.equals("Non-Class:")) {
                name = heading.equals("Class:") ? Parts.CLASS_SPACE : Parts.METADATA;
            }
            Matcher node = NODE.matcher(line);
            if (node.matches()) {
                long base = Long.parseLong(node.group(1), 16);
                regions.add(new Region(
                        base, base + KIB * Long.parseLong(node.group(2)), Kind.METASPACE, name, Basis.MEASURED));
            }
            add(regions, OLD_NODE.matcher(line), Kind.METASPACE, name);
        }
        return regions;
    }

    /**
     * Parses glibc's totals. They are absent where the JVM says that the figures may have wrapped, as with glibc before
     * 2.33 past 4 GiB.
     */
    static Optional<MallocTotals> cHeap(List<String> lines) {
        String version = lines.stream()
                .map(GLIBC::matcher)
                .filter(Matcher::matches)
                .map(line -> line.group(1))
                .findFirst()
                .orElse(null);
        return lines.stream()
                .map(C_HEAP::matcher)
                .filter(Matcher::matches)
                .map(line -> new MallocTotals(
                        version, Long.parseLong(line.group(1)) * KIB, Long.parseLong(line.group(2)) * KIB))
                .findFirst();
    }

    private static void add(List<Region> regions, Matcher line, Kind kind, String name) {
        if (line.matches()) {
            long start = Long.parseLong(line.group(1), 16) & -PAGE;
            regions.add(new Region(
                    start, Sizes.alignUp(Long.parseLong(line.group(2), 16), PAGE), kind, name, Basis.MEASURED));
        }
    }
}
