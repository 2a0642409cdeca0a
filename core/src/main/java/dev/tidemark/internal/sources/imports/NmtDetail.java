package dev.tidemark.internal.sources.imports;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.linux.Smaps;
import dev.tidemark.internal.runtime.hotspot.NmtText;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.tracker.Frame;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Site;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The ranges and malloc's call sites that follow the summary in a detailed NMT report. */
final class NmtDetail {
    private static final int MAX_FRAMES = 16;
    private static final int MAX_SITES = 1_000;
    private static final Pattern RANGE = Pattern.compile(
            "\\[0x0{0,4}([0-7]?\\p{XDigit}{1,15}) - 0x0{0,4}([0-7]?\\p{XDigit}{1,15})] reserved(?: and committed)? \\S+ for (.{1,80}?)(?: from)?");
    private static final Pattern FRAME = Pattern.compile("\\[0x(\\p{XDigit}{1,16})] ?([^(+]{0,500}+).*");
    private static final Pattern SITE = Pattern.compile(
            "\\(\\(?malloc=(\\d{1,18}(?:[KMG]?B)?)(?: (?:tag|type)=([^#)+-]{1,80}))?[^#)]*(?:#(\\d{1,18}))?");
    /** In a diff the change comes after the type. */
    private static final Pattern SITE_CHANGE = Pattern.compile(" ([+-])(\\d{1,18}(?:[KMG]?B)?)(?= #| t|\\))");

    private final List<Region> regions = new ArrayList<>();
    private final List<String> stack = new ArrayList<>();
    private final Queue<Site> sites = new PriorityQueue<>(Comparator.comparingLong(Site::live));
    private final Queue<Site> growth = new PriorityQueue<>(Comparator.comparingLong(Site::live));

    static boolean starts(String line) {
        return line.stripLeading().startsWith("[0x");
    }

    /** A report can have a million lines, so most are told by their first characters, and a stack is only read if it is kept. */
    void take(String raw) {
        String line = raw.strip();
        if (line.startsWith("[0x") && !line.contains(" - 0x")) {
            if (stack.size() < MAX_FRAMES) {
                stack.add(line);
            }
            return;
        }
        Matcher range = line.startsWith("[0x") ? RANGE.matcher(line) : null;
        Matcher site = line.startsWith("(") ? SITE.matcher(line) : null;
        if (range != null && range.matches() && regions.size() < Smaps.MAX_MAPPINGS) {
            regions.add(region(Long.parseLong(range.group(1), 16), Long.parseLong(range.group(2), 16), range.group(3)));
        } else if (site != null && site.lookingAt()) {
            keep(sites, site, NmtText.bytes(site.group(1)), site.group(3) == null ? 0 : Long.parseLong(site.group(3)));
            Matcher change = line.contains(" +") ? SITE_CHANGE.matcher(line.split("#", 2)[0] + "#") : null;
            if (change != null && change.find() && change.group(1).equals("+")) {
                keep(growth, site, NmtText.bytes(change.group(2)), 0);
            }
        }
        stack.clear();
    }

    private void keep(Queue<Site> largest, Matcher site, long bytes, long blocks) {
        if (bytes > (largest.size() < MAX_SITES ? 0 : largest.element().live())) {
            List<Frame> frames = stack.stream()
                    .map(FRAME::matcher)
                    .filter(Matcher::matches)
                    .map(NmtDetail::frame)
                    .toList();
            largest.add(new Site(
                    Objects.requireNonNullElse(site.group(2), "HotSpot").strip(),
                    false,
                    bytes,
                    blocks,
                    0,
                    0,
                    0,
                    frames));
        }
        if (largest.size() > MAX_SITES) {
            largest.remove();
        }
    }

    private static Frame frame(Matcher frame) {
        String name = frame.group(2).strip();
        return new Frame.Native(name.isEmpty() ? "0x" + frame.group(1) : name, new Frame.Module(Owner.JVM, ""), 0);
    }

    /** Makes a region from the name of an NMT category, or {@code System.map}'s short form of it. */
    static Region region(long start, long end, String type) {
        Kind kind =
                switch (type) {
                    case "Java Heap", "JAVAHEAP" -> Kind.JAVA_HEAP;
                    case "Class", "Metaspace", "Shared class space", "CLASS", "META", "CDS" -> Kind.METASPACE;
                    case "Code", "CODE" -> Kind.CODE_CACHE;
                    case "GC", "GCCardSet", "CARDTBL" -> Kind.GC;
                    case "Thread Stack", "STACK" -> Kind.THREAD_STACKS;
                    default -> Kind.NATIVE_MAPPINGS;
                };
        return new Region(
                start,
                end,
                kind,
                kind == Kind.NATIVE_MAPPINGS ? "HotSpot: " + type : kind == Kind.THREAD_STACKS ? "stacks" : type,
                Basis.MEASURED);
    }

    List<Region> regions() {
        return regions;
    }

    History.Stacks stacks() {
        return new History.Stacks(largest(sites), largest(growth), "since NMT's baseline");
    }

    private static List<Site> largest(Queue<Site> kept) {
        return kept.stream()
                .sorted(Comparator.comparingLong(site -> -site.live()))
                .toList();
    }
}
