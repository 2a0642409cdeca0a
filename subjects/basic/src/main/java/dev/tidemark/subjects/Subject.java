package dev.tidemark.subjects;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/**
 * Runs the steps in its arguments, prints {@code ready}, and then runs each line of its input as a step, answering with a
 * line that starts with {@code ok}. It ends when its input does.
 */
public final class Subject {
    public static final int KIB = 1024;
    public static final int MIB = 1024 * KIB;

    /** Whatever a step must not lose to the collector. */
    private static final List<Object> KEPT = Collections.synchronizedList(new ArrayList<>());

    /** One thing that a subject can do. It may return a figure for the test. */
    public interface Step {
        long run(Words words) throws Exception;
    }

    /** A step's arguments. */
    public static final class Words {
        private final List<String> words;

        Words(List<String> words) {
            this.words = words;
        }

        public String text(int index) {
            return words.get(index + 1);
        }

        public int number(int index) {
            return Integer.parseInt(text(index));
        }

        public boolean has(String word) {
            return words.contains(word);
        }
    }

    private Subject() {}

    public static void keep(Object object) {
        KEPT.add(object);
    }

    public static void main(String[] arguments) throws Exception {
        run(new HashMap<>(), arguments);
    }

    /** Runs with these steps as well as the basic ones. */
    public static void run(Map<String, Step> steps, String[] arguments) throws Exception {
        JavaSteps.addTo(steps);
        StreamSteps.addTo(steps);
        NativeSteps.addTo(steps);
        ThreadSteps.addTo(steps);
        BeanSteps.addTo(steps);
        HarmSteps.addTo(steps);
        Holdings.addTo(steps);
        Crowds.addTo(steps);
        JvmSteps.addTo(steps);
        Backlogs.addTo(steps);
        Services.addTo(steps);
        steps.put("drop", words -> {
            KEPT.clear();
            return 0;
        });
        steps.put("loaders", Loaders::define);
        steps.put("classes", Loaders::defineInOne);
        steps.put("every", words -> repeat(steps, words, Long.MAX_VALUE, 1));
        steps.put("times", words -> repeat(steps, words, words.number(1), 2));
        steps.put("briefly", words -> briefly(steps, words));
        steps.put("when-read", words -> whenRead(steps, words));
        steps.put("caught", words -> caught(steps, words));
        steps.put("together", words -> together(steps, words));
        int status = 1;
        try {
            for (String argument : arguments) {
                step(steps, argument);
            }
            System.out.println("ready");
            BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                System.out.println("ok " + step(steps, line));
            }
            status = 0;
        } catch (Exception | Error failure) {
            System.err.println("failed: " + failure);
        }
        // Planted threads would keep it alive.
        System.exit(status);
    }

    /** {@code every MILLIS STEP} and {@code times MILLIS COUNT STEP} run a step again and again, on a thread of its own. */
    private static long repeat(Map<String, Step> steps, Words words, long times, int stepAt) {
        String line = String.join(" ", words.words.subList(stepAt + 1, words.words.size()));
        Runnable body = () -> {
            try {
                for (long i = 0; i < times; i++) {
                    step(steps, line);
                    Thread.sleep(words.number(0));
                }
            } catch (Exception | Error failure) {
                System.err.println("failed: " + failure);
                Runtime.getRuntime().halt(1);
            }
        };
        new Thread(body, "repeater").start();
        return 0;
    }

    /** {@code together COUNT STEP} runs a step on that many threads at once, which then stay, as a pool's do. */
    private static long together(Map<String, Step> steps, Words words) throws Exception {
        String line = String.join(" ", words.words.subList(2, words.words.size()));
        List<Callable<Long>> tasks = Collections.nCopies(words.number(0), () -> step(steps, line));
        ExecutorService pool = Executors.newFixedThreadPool(tasks.size());
        keep(pool);
        long sum = 0;
        for (Future<Long> done : pool.invokeAll(tasks)) {
            sum += done.get();
        }
        return sum;
    }

    /** {@code caught STEP} runs a step, and outlives its {@code OutOfMemoryError}. */
    private static long caught(Map<String, Step> steps, Words words) throws Exception {
        try {
            return step(steps, String.join(" ", words.words.subList(1, words.words.size())));
        } catch (OutOfMemoryError survived) {
            return -1;
        }
    }

    /** {@code briefly STEP} runs a step on a new thread, which then ends. */
    private static long briefly(Map<String, Step> steps, Words words) throws Exception {
        FutureTask<Long> task =
                new FutureTask<>(() -> step(steps, String.join(" ", words.words.subList(1, words.words.size()))));
        new Thread(task).start();
        return task.get();
    }

    /** {@code when-read STEP} runs a step on a new thread, as soon as somebody has read this process's smaps. */
    private static long whenRead(Map<String, Step> steps, Words words) {
        int events = NativeSteps.watchMemoryMap();
        new Thread(new FutureTask<>(() -> {
                    NativeSteps.awaitEvent(events);
                    return briefly(steps, words);
                }))
                .start();
        return 0;
    }

    private static long step(Map<String, Step> steps, String line) throws Exception {
        List<String> words = Arrays.asList(line.split(" "));
        return Objects.requireNonNull(steps.get(words.get(0)), "no such step").run(new Words(words));
    }
}
