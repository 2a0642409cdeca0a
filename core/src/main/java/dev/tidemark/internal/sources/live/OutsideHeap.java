package dev.tidemark.internal.sources.live;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.Pages;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.linux.PageSize;
import dev.tidemark.internal.linux.Pagemap;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Target;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Our own process's native memory: what is resident, anonymous and outside the Java heap. */
public final class OutsideHeap {
    private static final long STEP = 64 * MIB;
    private static final Path STATM = Path.of("/proc/self/statm");

    /** This is empty where the heap is no anonymous memory, as under ZGC. */
    private final List<Region> heap;

    private final boolean heapKnown;

    public OutsideHeap() {
        try (Target target = Target.withoutSizes(Proc.self(), true)) {
            Claims claims = new Claims();
            target.hotSpot(false).ifPresent(jvm -> jvm.claimKnown(claims));
            List<Region> all = claims.all().stream()
                    .filter(region -> region.kind() == Kind.JAVA_HEAP)
                    .toList();
            // A heap of ZGC's, of explicit huge pages or in a file is not part of RssAnon.
            heap = all.stream()
                    .filter(region -> target.space()
                            .first(mapping -> mapping.start() < region.end()
                                    && mapping.end() > region.start()
                                    && mapping.file()
                                    && !mapping.classArchive())
                            .isEmpty())
                    .toList();
            heapKnown = !all.isEmpty() || target.space().first(Mapping::zgcHeap).isPresent();
        }
    }

    /** {@code RssAnon}, which is cheap enough to poll. */
    public static long anonymous() {
        String[] pages = statm();
        return PageSize.BYTES * (Long.parseLong(pages[1]) - Long.parseLong(pages[2]));
    }

    public static long rss() {
        return PageSize.BYTES * Long.parseLong(statm()[1]);
    }

    /** Pages that are mapped, resident, and resident but not anonymous. They are 0 in a process that is out of descriptors. */
    private static String[] statm() {
        String text = Proc.text(STATM);
        return (text.isEmpty() ? "0 0 0" : text).split(" ");
    }

    /** It takes about 2 ms for each GiB of heap. Where the heap's pages cannot be counted, all that is committed stands for them. */
    public long read() {
        long anonymous = anonymous();
        try (Pagemap pages = new Pagemap(Proc.self())) {
            long resident = heapKnown ? 0 : Runtime.getRuntime().totalMemory();
            for (Region region : heap) {
                for (long at = region.start(); at < region.end(); at += STEP) {
                    resident += (long) Pages.PAGE
                            * pages.present(at, Math.min(at + STEP, region.end()), false)
                                    .cardinality();
                }
            }
            // The lower reading counts, since a heap that grew or shrank meanwhile must not pass for native memory.
            return Math.max(0, Math.min(anonymous, anonymous()) - resident);
        } catch (IOException closed) {
            return Math.max(0, anonymous - Runtime.getRuntime().totalMemory());
        }
    }
}
