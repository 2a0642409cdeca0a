package dev.tidemark.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Pause;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The pause stops every thread, and nothing that happens to Tidemark leaves one stopped. */
class PauseTest {
    private static final Duration LONG = Duration.ofMinutes(10);
    private static final String PROGRAMS =
            Checkout.ROOT.resolve("native/target").toString();

    /** Stands in for the command: it pauses a process, and says for each line of its input whether the pause holds. */
    static final class Pausing {
        private Pausing() {}

        public static void main(String[] arguments) throws IOException {
            BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
            Proc target = Proc.find(Long.parseLong(arguments[0])).orElseThrow();
            try (Pause pause = Pause.of(target, Duration.ofMillis(Long.parseLong(arguments[1])))) {
                System.out.println("ready");
                while (input.readLine() != null) {
                    System.out.println("ok " + (pause.holds() ? 1 : 0));
                }
            }
        }
    }

    @BeforeAll
    static void findTheProgram() {
        Tools.requireMemoryAccess();
        System.setProperty("tidemark.trackers", PROGRAMS);
    }

    @Test
    void aBusyJvmLosesNoSignalAndNoThreadEscapes() {
        try (Child child = Child.start(Jdk.current(), "-Xmx64m", "-Xint")) {
            child.step("every 0 nulls 100");
            child.step("every 0 signals 1000");
            child.step("every 0 briefly briefly ping");
            Proc process = proc(child.pid());
            for (int i = 0; i < 100; i++) {
                try (Pause pause = Pause.of(process, LONG)) {
                    assertThat(states(process)).doesNotContainAnyElementsOf(List.of('R', 'S', 'D'));
                    assertThat(pause.threads()).hasSize((int) states(process).stream()
                            .filter(state -> state == 't')
                            .count());
                    assertThat(pause.holds()).isTrue();
                }
                assertThat(states(process)).doesNotContain('t');
            }
            assertThat(child.otherOutput()).isEmpty();
        }
    }

    @Test
    void theJvmRunsAgainWhenEitherPartIsKilled() {
        try (Child child = Child.start(Jdk.current(), "-Xmx64m")) {
            try (Child pausing = pausing(child, LONG)) {
                assertThat(pausing.step("holds")).isOne();
                pausing.handle().destroyForcibly();
                assertThat(child.step("ping")).isOne();
            }
            try (Child pausing = pausing(child, LONG)) {
                pausing.handle().children().forEach(ProcessHandle::destroyForcibly);
                assertThat(child.step("ping")).isOne();
                assertThat(pausing.step("holds")).isZero();
            }
        }
    }

    @Test
    void theLimitHoldsWhileBothPartsAreStopped() {
        try (Child child = Child.start(Jdk.current(), "-Xmx64m");
                Child pausing = pausing(child, Duration.ofSeconds(2))) {
            pausing.signal("STOP");
            pausing.handle().children().forEach(pauser -> proc(pauser.pid()).signal("STOP"));
            assertThat(child.step("ping")).isOne();
            pausing.signal("CONT");
            assertThat(pausing.step("holds")).isZero();
        }
    }

    @Test
    void ctrlCDoesNotEndThePauseUnderACommandThatGoesOn() {
        Tools.requireProgram("setsid");
        try (Child child = Child.start(Jdk.current(), "-Xmx64m");
                Child pausing = pausing(child, LONG, "setsid", "sh", "-c", "trap '' INT; exec \"$@\"", "sh")) {
            // The pauser inherits the indifference to SIGINT, so it is the process group that is checked.
            long pauser = pausing.handle().children().findFirst().orElseThrow().pid();
            assertThat(proc(pauser).status().number("NSpgid")).isEqualTo(pauser);
            assertThat(Tools.works("kill", "-s", "INT", "--", "-" + pausing.pid()))
                    .isTrue();
            assertThat(pausing.step("holds")).isOne();
        }
    }

    @Test
    void aPidOneIsPausedAndItsThreadsHaveItsOwnIds() {
        Tools.requireNamespaces("--pid", "--fork");
        List<String> command = new ArrayList<>(List.of("unshare", "--pid", "--fork", "--mount-proc", "--kill-child"));
        command.addAll(Child.command(Jdk.current(), "-Xmx64m", "-XX:-UsePerfData"));
        try (Child child = Child.start(command, Map.of())) {
            Proc process =
                    proc(child.handle().children().findFirst().orElseThrow().pid());
            try (Pause pause = Pause.of(process, LONG)) {
                assertThat(states(process)).containsOnly('t');
                assertThat(pause.threads())
                        .extracting(Pause.StoppedThread::ownTid)
                        .contains(1L)
                        .containsExactlyInAnyOrderElementsOf(
                                process.threadNames().keySet());
                // The kernel's own figure is the last but one.
                String[] call = Proc.text(process.path("syscall")).strip().split(" ");
                assertThat(pause.threads().get(0).stackPointer()).isEqualTo(Long.decode(call[call.length - 2]));
            }
            assertThat(child.step("ping")).isOne();
        }
    }

    @Test
    void whatCannotBePausedGetsOneLine() {
        assertThatThrownBy(() -> Pause.of(Proc.self(), LONG))
                .isInstanceOf(Problem.class)
                .hasMessageContaining("cannot pause itself");
        try (Child child = Child.start(Jdk.current(), "-Xmx64m")) {
            Proc process = proc(child.pid());
            try (Pause first = Pause.of(process, LONG)) {
                assertThatThrownBy(() -> Pause.of(process, LONG))
                        .isInstanceOf(Problem.class)
                        .hasMessageContaining("traces it already");
                assertThat(first.holds()).isTrue();
            }
            child.kill();
            assertThatThrownBy(() -> Pause.of(process, LONG))
                    .isInstanceOf(Problem.class)
                    .hasMessageContaining("has ended");
        }
    }

    private static Child pausing(Child target, Duration limit, String... wrapper) {
        List<String> command = new ArrayList<>(List.of(wrapper));
        command.addAll(List.of(
                Jdk.current().tool("java").toString(),
                "-Dtidemark.trackers=" + PROGRAMS,
                "-cp",
                System.getProperty("java.class.path"),
                Pausing.class.getName(),
                String.valueOf(target.pid()),
                String.valueOf(limit.toMillis())));
        return Child.start(command, Map.of());
    }

    private static Proc proc(long pid) {
        return Proc.find(pid).orElseThrow();
    }

    private static List<Character> states(Proc process) {
        return Proc.ids(process.path("task")).stream()
                .flatMap(tid -> Proc.Stat.parse(Proc.text(process.path("task/" + tid + "/stat"))).stream())
                .map(Proc.Stat::state)
                .toList();
    }
}
