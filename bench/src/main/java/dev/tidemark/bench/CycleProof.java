package dev.tidemark.bench;

import static dev.tidemark.harness.Kernel.MIB;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Kernel;
import dev.tidemark.harness.Look;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.BufferFollowing;
import dev.tidemark.internal.process.TrackerLoader;
import dev.tidemark.internal.recording.StateSources;
import dev.tidemark.internal.replay.MallocTraces;
import dev.tidemark.internal.tracing.remote.TraceRemote;
import dev.tidemark.internal.tracker.StateFile;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;

/** Loads and stops the tracker, its samples, a malloc trace and the tracepoints 1,000 times, in a JVM under load and churn. */
public final class CycleProof {
    private static final int DEFAULT_CYCLES = 1000;
    private static final int CYCLES_PER_MALLOC_TRACE = 10;
    private static final int CYCLES_PER_WALK = 25;

    private CycleProof() {}

    private record Figures(long malloc, long rest, long descriptors, long mappings) {
        static Figures of(Service service) {
            service.child.step("gc");
            Look look = Look.at(service.child);
            return new Figures(
                    look.number("/malloc/inUse"),
                    look.resident("tidemark", "unattributed", "native-mappings", "mapped-files"),
                    Kernel.descriptors(service.child.pid()),
                    look.number("/mappings"));
        }
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        int cycles = arguments.length == 0 ? DEFAULT_CYCLES : Integer.parseInt(arguments[0]);
        Path folder = Service.freshFolder("cycles");
        EachJdk.prove("Requests | malloc in use | Other memory | Descriptors | Mappings", jdk -> {
            try (Service service = new Service(jdk, folder.resolve("jdk" + jdk.version()), List.of())) {
                service.churn();
                service.load(2, Duration.ofMillis(100));
                cycle(service, jdk, cycles / 10);
                Figures early = Figures.of(service);
                cycle(service, jdk, cycles - cycles / 10);
                Figures late = Figures.of(service);
                if (Kernel.threadNames(service.child.pid()).stream().anyMatch(name -> name.startsWith("tidemark"))) {
                    throw new IllegalStateException("a thread of ours is left in " + jdk);
                }
                return String.join(
                        " | ",
                        String.format(Locale.ROOT, "%,d", service.served()),
                        EachJdk.growth("malloc in " + jdk, early.malloc(), late.malloc(), 32 * MIB),
                        EachJdk.growth("other memory in " + jdk, early.rest(), late.rest(), 8 * MIB),
                        EachJdk.growth("descriptors in " + jdk, early.descriptors(), late.descriptors(), 10),
                        EachJdk.growth("mappings in " + jdk, early.mappings(), late.mappings(), 200));
            }
        });
    }

    /** Through the classes that the commands use, which spares a thousand starts of a JVM. */
    private static void cycle(Service service, Jdk jdk, int count) throws IOException {
        Proc process = Proc.find(service.child.pid()).orElseThrow();
        for (int i = 0; i < count; i++) {
            try (StateFile state = StateSources.leased(process, new TrackerLoader.Request(() -> Checkout.TRACKER, true))
                    .get()
                    .orElseThrow()) {
                if (i % CYCLES_PER_MALLOC_TRACE == 0) {
                    MallocTraces.start(process, service.folder.resolve("app.mt"), null, () -> Checkout.TRACKER)
                            .close();
                }
                if (i % CYCLES_PER_WALK == 0) {
                    BufferFollowing.start(process, () -> Checkout.AGENT).ifPresent(reason -> {
                        throw new IllegalStateException("no buffers are followed in " + jdk + ", since " + reason);
                    });
                    service.walk();
                }
                if (jdk.version() >= 17) {
                    if (TraceRemote.ask(process, Checkout.AGENT, "maximal={mt,class},methods=*$Stock.doGet()")
                                    .methods()
                            != 1) {
                        throw new IllegalStateException("nothing is traced in " + jdk);
                    }
                    TraceRemote.ask(process, Checkout.AGENT, "off");
                }
                state.release();
            }
            service.requireHealth();
        }
    }
}
