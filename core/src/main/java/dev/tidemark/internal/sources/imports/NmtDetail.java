package dev.tidemark.internal.sources.imports;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.runtime.hotspot.NmtText;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.tracker.Frame;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Site;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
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
    private final List<Site> sites = new ArrayList<>();
    private final List<Site> growth = new ArrayList<>();

    static boolean starts(String line) {
        return line.stripLeading().startsWith("[0x");
    }

    NmtDetail(List<String> lines) {
        List<Frame> frames = new ArrayList<>();
        for (String raw : lines) {
            String line = raw.strip();
            Matcher range = RANGE.matcher(line);
            Matcher frame = FRAME.matcher(line);
            Matcher site = SITE.matcher(line);
            if (range.matches()) {
                regions.add(
                        region(Long.parseLong(range.group(1), 16), Long.parseLong(range.group(2), 16), range.group(3)));
            } else if (frame.matches() && frames.size() < MAX_FRAMES) {
                String name = frame.group(2).strip();
                frames.add(new Frame.Native(
                        name.isEmpty() ? "0x" + frame.group(1) : name, new Frame.Module(Owner.JVM, ""), 0));
            } else {
                if (site.lookingAt()) {
                    add(site, line, frames);
                }
                frames.clear();
            }
        }
    }

    private void add(Matcher site, String line, List<Frame> frames) {
        Site found = new Site(
                Objects.requireNonNullElse(site.group(2), "HotSpot").strip(),
                false,
                NmtText.bytes(site.group(1)),
                site.group(3) == null ? 0 : Long.parseLong(site.group(3)),
                0,
                0,
                0,
                frames);
        sites.add(found);
        Matcher change = SITE_CHANGE.matcher(line.split("#", 2)[0] + "#");
        if (change.find() && change.group(1).equals("+")) {
            growth.add(found.gaining(NmtText.bytes(change.group(2))));
        }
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

    private static List<Site> largest(List<Site> all) {
        return all.stream()
                .filter(site -> site.live() > 0)
                .sorted(Comparator.comparingLong(site -> -site.live()))
                .limit(MAX_SITES)
                .toList();
    }
}
