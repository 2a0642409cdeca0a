package dev.tidemark.internal.allocator.paged;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.allocator.AllocatorWalk;
import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.allocator.WalkRequest;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.linux.Library;
import java.util.List;
import java.util.Optional;

/** Walks the tcmalloc of gperftools by its map from pages to spans. What its threads have cached counts as in use. */
public final class Tcmalloc {
    private static final int ADDRESS_BITS = 48;
    private static final List<Integer> PAGE_BITS = List.of(13, 15, 16);

    /** A span has its first page, its number of pages, three links, and then its bit fields. */
    private static final int FIELDS = 40;

    private static final int MAX_CLASSES = 128;

    private Tcmalloc() {}

    public static Optional<AllocatorWalk> walk(WalkRequest request, Library library) {
        MemoryReader reader = request.reader();
        long sizes = library.dataSize() < 512 * KIB ? 0 : classSizes(reader, library);
        for (int pageBits : sizes == 0 ? List.<Integer>of() : PAGE_BITS) {
            Optional<PageMap> map = PageMap.inVariables(
                    request,
                    library,
                    pageBits,
                    (ADDRESS_BITS - pageBits + 1) / 2,
                    span -> pages(reader, span, pageBits));
            if (map.isPresent()) {
                return walk(request, map.get(), sizes);
            }
        }
        return Optional.empty();
    }

    /** Finds the table of 32-bit sizes that starts 0, 8, 16, 32, 48, 64, whichever half of a word it starts in. */
    private static long classSizes(MemoryReader reader, Library library) {
        return library.globals(value -> value == (32L << 32 | 16) || value == (48L << 32 | 32)).stream()
                .map(word -> word - (reader.int32(word) == 16 ? 8 : 12))
                .filter(table ->
                        reader.int32(table) == 0 && reader.int32(table + 4) == 8 && reader.int32(table + 20) == 64)
                .findFirst()
                .orElse(0L);
    }

    private static Claims.Range pages(MemoryReader reader, long span, int pageBits) {
        return new Claims.Range(reader.word(span) << pageBits, (reader.word(span) + reader.word(span + 8)) << pageBits);
    }

    private static Optional<AllocatorWalk> walk(WalkRequest request, PageMap map, long sizes) {
        MemoryReader reader = request.reader();
        Runs runs = new Runs(request);
        map.forEach(request.claims(), (page, span) -> {
            Claims.Range pages = pages(reader, span, map.pageBits());
            if (page < pages.start() || page >= pages.end() || !runs.isPossible(page, pages.end())) {
                // The pages within a span keep old entries, so those after one that changed under the walk prove
                // nothing.
                runs.skipped(page, page + map.pageSize());
                return page;
            }
            int fields = reader.int32(span + FIELDS);
            int sizeClass = (fields >>> 16) & 0xff;
            long size =
                    sizeClass == 0 ? pages.size() : sizeClass < MAX_CLASSES ? reader.int32(sizes + 4L * sizeClass) : 0;
            long count = sizeClass == 0 ? 1 : fields & 0xffff;
            if (((fields >>> 24) & 3) != 0) {
                runs.unused(page, pages.end());
            } else if (page != pages.start() || size <= 0 || size % 8 != 0 || size * count > pages.size()) {
                runs.broken();
                runs.skipped(page, pages.end());
            } else {
                runs.reported(page, size, count, pages.size() / size, runs.blocks(page, pages.end(), size, count));
            }
            return pages.end();
        });
        // It takes its tables from the same place as its pages.
        reader.space().mappings().stream()
                .filter(mapping -> mapping.path().equals("[heap]") && map.leaf(mapping.end() - 1) != 0)
                .forEach(brk -> runs.tables(brk.start(), brk.end()));
        return runs.finish(Malloc.TCMALLOC, null, start -> 0);
    }
}
