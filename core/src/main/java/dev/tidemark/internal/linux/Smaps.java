package dev.tidemark.internal.linux;

import static dev.tidemark.internal.base.Sizes.KIB;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;

/**
 * A parsed {@code smaps}. With 60,000 mappings the file is 45 MB, so it is streamed and only the few lines that matter
 * are decoded.
 */
public record Smaps(AddressSpace space, long rss, long pss, long swap, long anonymous, long hugePages, long hugetlb) {
    /** Sixteen times the kernel's default cap. */
    public static final int MAX_MAPPINGS = 1 << 20;

    public static Smaps read(InputStream in) throws IOException {
        return new Parser().read(in);
    }

    private static final class Parser {

        // A line holds at most one path, of 4,096 bytes that may each be escaped as four.
        private final byte[] buffer = new byte[1 << 16];
        private final List<Mapping> mappings = new ArrayList<>();
        private int at;
        private int lineEnd;

        private boolean inMapping;
        private long start;
        private long end;
        private int flags;
        private long offset;
        private long inode;
        private String path = "";
        private long mappingRss;
        private long mappingPss;
        private long mappingHuge;

        private long swap;
        private long anonymous;
        private long hugePages;
        private long hugetlb;

        Smaps read(InputStream in) throws IOException {
            int filled = 0;
            for (int count; (count = in.read(buffer, filled, buffer.length - filled)) > 0; ) {
                int lineStart = 0;
                int scanned = filled;
                filled += count;
                for (int i = scanned; i < filled; i++) {
                    if (buffer[i] == '\n') {
                        at = lineStart;
                        lineEnd = i;
                        line();
                        lineStart = i + 1;
                    }
                }
                filled -= lineStart;
                System.arraycopy(buffer, lineStart, buffer, 0, filled);
            }
            finishMapping();
            long rss = mappings.stream().mapToLong(Mapping::rss).sum();
            long pss = mappings.stream().mapToLong(Mapping::pss).sum();
            return new Smaps(new AddressSpace(mappings), rss, pss, swap, Math.min(rss, anonymous), hugePages, hugetlb);
        }

        private void line() {
            byte first = buffer[at];
            if (digit(first, 16) >= 0) {
                finishMapping();
                header();
            } else if (first == 'R' && skip("Rss:")) {
                mappingRss = kilobytes();
            } else if (first == 'P' && skip("Pss:")) {
                mappingPss = kilobytes();
            } else if (first == 'S' && skip("Swap:")) {
                long bytes = kilobytes();
                swap += bytes;
                flags |= bytes > 0 ? Mapping.HAS_SWAP : 0;
            } else if (first == 'S' && (skip("Shared_Clean:") || skip("Shared_Dirty:"))) {
                flags |= kilobytes() > 0 ? Mapping.HAS_SHARED_PAGES : 0;
            } else if (first == 'A' && skip("Anonymous:")) {
                anonymous += kilobytes();
            } else if (skip("AnonHugePages:")) {
                mappingHuge = kilobytes();
                hugePages += mappingHuge;
            } else if (skip("ShmemPmdMapped:") || skip("FilePmdMapped:")) {
                hugePages += kilobytes();
            } else if (skip("Shared_Hugetlb:") || skip("Private_Hugetlb:")) {
                hugetlb += kilobytes();
            } else if (skip("VmFlags:")) {
                // Each flag is a space and two letters.
                for (; at + 2 < lineEnd; at += 3) {
                    flags |= buffer[at + 1] == 'n' && buffer[at + 2] == 'r' ? Mapping.NO_RESERVE : 0;
                    flags |= buffer[at + 1] == 'n' && buffer[at + 2] == 'h' ? Mapping.NO_HUGE : 0;
                }
            }
        }

        private void header() {
            start = number(16);
            at++;
            end = number(16);
            if (lineEnd - at < 6) {
                return;
            }
            flags = (buffer[at + 1] == 'r' ? Mapping.READ : 0)
                    | (buffer[at + 2] == 'w' ? Mapping.WRITE : 0)
                    | (buffer[at + 3] == 'x' ? Mapping.EXECUTE : 0)
                    | (buffer[at + 4] == 's' ? Mapping.SHARED : 0);
            at += 5;
            offset = number(16);
            number(16);
            at++;
            number(16);
            inode = number(10);
            skipSpaces();
            String name = at >= lineEnd ? "" : new String(buffer, at, lineEnd - at, UTF_8);
            if (name.endsWith(Mapping.DELETED_MARK)) {
                name = name.substring(0, name.length() - Mapping.DELETED_MARK.length());
                flags |= Mapping.DELETED;
            }
            path = name.equals(path) ? path : name;
            mappingRss = 0;
            mappingPss = 0;
            mappingHuge = 0;
            inMapping = true;
        }

        private void finishMapping() {
            // [vsyscall] lies in the kernel's half of the address space and holds no page of the process.
            if (inMapping && start >= 0 && end > start) {
                // The kernel resumes by address between reads, so a mapping that grew meanwhile is listed again.
                while (!mappings.isEmpty() && mappings.get(mappings.size() - 1).end() > start) {
                    mappings.remove(mappings.size() - 1);
                }
                if (mappings.size() == MAX_MAPPINGS) {
                    throw new Problem(
                            "the process has more than " + Sizes.count(MAX_MAPPINGS) + " mappings",
                            "count them by file in its /proc/PID/maps");
                }
                mappings.add(new Mapping(start, end, flags, offset, inode, path, mappingRss, mappingPss, mappingHuge));
            }
            inMapping = false;
        }

        private boolean skip(String word) {
            if (lineEnd - at < word.length()) {
                return false;
            }
            for (int i = 0; i < word.length(); i++) {
                if (buffer[at + i] != word.charAt(i)) {
                    return false;
                }
            }
            at += word.length();
            return true;
        }

        private void skipSpaces() {
            while (at < lineEnd && buffer[at] == ' ') {
                at++;
            }
        }

        private long kilobytes() {
            return number(10) * KIB;
        }

        private long number(int radix) {
            skipSpaces();
            long value = 0;
            for (int digit; at < lineEnd && (digit = digit(buffer[at], radix)) >= 0; at++) {
                value = value * radix + digit;
            }
            return value;
        }

        /** Only lower case counts, which is what tells a mapping's first line from its fields. */
        private static int digit(byte c, int radix) {
            if (c >= '0' && c <= '9') {
                return c - '0';
            }
            return radix == 16 && c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
        }
    }
}
