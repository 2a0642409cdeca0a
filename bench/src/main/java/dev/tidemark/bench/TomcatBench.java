package dev.tidemark.bench;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Kernel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Tomcat's throughput with everything on, against bare. The JVMs all stay up and warm, and are loaded in short turns. */
public final class TomcatBench {
    private static final int DEFAULT_ROUNDS = 15;
    private static final int CONNECTIONS = 8;
    private static final int MAX_WARM_UP_SECONDS = 60;
    private static final Duration QUIET = Duration.ofMillis(10);
    private static final long TURN_MILLIS = 500;

    /** Each JVM compiles a little differently, so each setting has several. */
    private static final int DEFAULT_JVMS = 6;

    private TomcatBench() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        int rounds = arguments.length == 0 ? DEFAULT_ROUNDS : Integer.parseInt(arguments[0]);
        String setting = arguments.length > 1 ? arguments[1] : "everything";
        int jvms = arguments.length > 2 ? Integer.parseInt(arguments[2]) : DEFAULT_JVMS;
        Path folder = Service.freshFolder("tomcat");
        List<Service> services = new ArrayList<>();
        List<Child> recorders = new ArrayList<>();
        try {
            for (int i = 0; i < 2 * jvms; i++) {
                Path own = folder.resolve("jvm" + i);
                services.add(new Service(Jdk.current(), own, i % 2 == 0 ? List.of() : flags(setting, own)));
                if (i % 2 == 1 && setting.equals("everything")) {
                    recorders.add(Service.tidemark(
                            "record", services.get(i).child.pid(), "-o", own.resolve("app.jfr"), "--track"));
                }
                warmUp(services.get(i));
            }
            compare(services, recorders, rounds);
        } finally {
            recorders.forEach(Child::close);
            services.forEach(Service::close);
        }
    }

    private static List<String> flags(String setting, Path folder) throws IOException {
        return switch (setting) {
            case "everything" -> Service.everything(Jdk.current(), folder, "", "");
            case "tracker" -> List.of("-agentpath:" + Checkout.TRACKER + "=state=" + folder.resolve("state"));
            case "async-profiler" ->
                List.of("-agentpath:" + TrackerBench.profilerIn(Files.createDirectories(folder))
                        + "=start,event=alloc,live,file=" + folder.resolve("live.html"));
            case "jfr" ->
                List.of(
                        "-XX:StartFlightRecording=settings=none,+jdk.OldObjectSample#enabled=true,+jdk.OldObjectSample#stackTrace=true");
            // This shows the noise.
            case "nothing" -> List.of();
            default ->
                throw new IllegalArgumentException(
                        "the settings are everything, tracker, async-profiler, jfr and nothing");
        };
    }

    /** Until its compilers are quiet for two seconds. With every connection busy they would hardly get a core. */
    private static void warmUp(Service service) throws InterruptedException {
        for (int second = 0, quiet = 0; second < MAX_WARM_UP_SECONDS && quiet < 2; second++) {
            Duration before = Kernel.cpu(service.child.pid(), "C. CompilerThre");
            turn(service, 1, 500);
            turn(service, CONNECTIONS, 500);
            Duration compiling =
                    Kernel.cpu(service.child.pid(), "C. CompilerThre").minus(before);
            quiet = compiling.compareTo(QUIET) < 0 ? quiet + 1 : 0;
        }
    }

    private static void compare(List<Service> services, List<Child> recorders, int rounds) throws InterruptedException {
        List<Double> bare = new ArrayList<>();
        List<Double> watched = new ArrayList<>();
        List<Double> ratios = new ArrayList<>();
        long recordersBefore = cpuNanos(recorders);
        long ownBefore = ownNanos(services);
        long start = System.nanoTime();
        for (int round = 0; round < rounds; round++) {
            for (int pair = 0; pair < services.size() / 2; pair++) {
                double[] rates = new double[2];
                for (int turn : List.of(round % 2, 1 - round % 2)) {
                    rates[turn] = turn(services.get(2 * pair + turn), CONNECTIONS, TURN_MILLIS);
                }
                bare.add(rates[0]);
                watched.add(rates[1]);
                ratios.add(rates[1] / rates[0]);
            }
        }
        services.forEach(Service::requireHealth);
        // Recorders and our threads run during the bare turns too, so their shares of a core are given by themselves.
        double percent = 100.0 / (double) (System.nanoTime() - start) / services.size() * 2;
        System.out.printf(
                Locale.ROOT,
                "bare %.0f requests/s; the others %.3f times that, and %.3f by the median of %d pairs;"
                        + " record %.1f%% of a core, and our threads in the JVM %.1f%%%n",
                MemoryBench.median(bare),
                MemoryBench.median(watched) / MemoryBench.median(bare),
                MemoryBench.median(ratios),
                ratios.size(),
                percent * (double) (cpuNanos(recorders) - recordersBefore),
                percent * (double) (ownNanos(services) - ownBefore));
    }

    private static long ownNanos(List<Service> services) {
        return services.stream()
                .mapToLong(service ->
                        Kernel.cpu(service.child.pid(), "tidemark-.*").toNanos())
                .sum();
    }

    private static long cpuNanos(List<Child> children) {
        return children.stream()
                .mapToLong(child -> Kernel.cpu(String.valueOf(child.pid())).toNanos())
                .sum();
    }

    private static double turn(Service service, int connections, long millis) throws InterruptedException {
        long before = service.served();
        long start = System.nanoTime();
        service.load(connections, Duration.ZERO);
        Thread.sleep(millis);
        service.rest();
        return 1e9 * (double) (service.served() - before) / (double) (System.nanoTime() - start);
    }
}
