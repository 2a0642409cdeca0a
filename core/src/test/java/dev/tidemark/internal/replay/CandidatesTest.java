package dev.tidemark.internal.replay;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CandidatesTest {
    @Test
    void theNewestMajorVersionOfEachAllocatorIsTaken(@TempDir Path folder) throws IOException {
        for (String file :
                List.of("libmimalloc.so.2", "libmimalloc.so.3", "libmimalloc.so.3.6", "libtcmalloc_minimal.so.5")) {
            Files.createFile(folder.resolve(file));
        }
        assertThat(Candidates.standard(folder).stream().map(Candidate::library).filter(path -> !path.isEmpty()))
                .containsExactly(folder + "/libmimalloc.so.3", folder + "/libtcmalloc_minimal.so.5");
    }
}
