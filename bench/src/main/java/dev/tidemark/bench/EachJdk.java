package dev.tidemark.bench;

import static dev.tidemark.harness.Kernel.KIB;
import static dev.tidemark.harness.Kernel.MIB;

import dev.tidemark.harness.Jdk;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Runs a proof on every JDK at once, and fails if it does on any. */
final class EachJdk {
    private EachJdk() {}

    interface Proof {
        /** Returns its row of the table. */
        String on(Jdk jdk) throws Exception;
    }

    static void prove(String heading, Proof proof) throws InterruptedException {
        ExecutorService pool = Executors.newCachedThreadPool();
        List<Callable<String>> proofs = Jdk.WATCHED.stream()
                .<Callable<String>>map(version -> () ->
                        "| " + version + " | " + proof.on(Jdk.find(version).orElseThrow()) + " |")
                .toList();
        boolean held = true;
        System.out.println("| JDK | " + heading + " |");
        for (Future<String> row : pool.invokeAll(proofs)) {
            try {
                System.out.println(row.get());
            } catch (ExecutionException failure) {
                held = false;
                System.out.println("FAILED: " + failure.getCause());
            }
        }
        System.exit(held ? 0 : 1);
    }

    /** Two figures in MiB, of which the second may pass the first by no more than its budget. */
    static String growth(String what, long early, long late, long budget) {
        if (late - early > budget) {
            throw new IllegalStateException(
                    what + " grew from " + early + " to " + late + ", past its budget of " + budget);
        }
        return budget < KIB
                ? early + ", " + late
                : String.format(Locale.ROOT, "%.1f, %.1f", (double) early / MIB, (double) late / MIB);
    }
}
