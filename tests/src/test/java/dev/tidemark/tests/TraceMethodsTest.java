package dev.tidemark.tests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Kernel;
import dev.tidemark.harness.Look;
import dev.tidemark.harness.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Traced methods in real JVMs, from the start and attached. */
class TraceMethodsTest extends AbstractTraceTest {
    @ParameterizedTest
    @ValueSource(ints = {17, 25})
    void methodsAreTracedOnAttachAndRestoredAfter(int version) {
        try (Child child = start(Tools.jdk(version), "")) {
            child.step("cart", 1);

            Look status = Look.by(
                    "trace",
                    child.pid(),
                    "-Xtrace:iprint=mt,maxstringlength=6,methods={" + CART + ".*,*$Cart.add(),!*.quiet}");
            assertThat(status.number("/methods")).isEqualTo(5);
            child.step("cart", 2);
            child.step("cart", 9);
            String add = "Cart.add(Ljava/lang/String;ILjava/lang/Object;)J bytecode method";
            List<String> lines = printed(child);
            assertThat(lines.subList(0, 8))
                    .containsExactly(
                            "mt.0         > Cart.<init>(I)V bytecode method, this = 0x",
                            "mt.6         < Cart.<init>(I)V bytecode method",
                            "mt.0         > " + add + ", this = 0x",
                            "mt.18         - this: Cart@ method arguments: ((String)\"apples\"...,(int)2,Cart@)",
                            "mt.3          > Cart.price(D)J bytecode static method",
                            "mt.9          < Cart.price(D)J bytecode static method",
                            "mt.6         < " + add,
                            "mt.28        - return value: (long)3");
            assertThat(lines)
                    .endsWith(
                            "mt.22     *  < " + add + ", exception thrown",
                            "mt.29        - exception: java/lang/IllegalStateException@");
            assertThat(child.step("hook-calls")).isEqualTo(6);

            Tools.assertRefused(Run.tidemark("trace", child.pid(), "none,prnt=mt"), 2, "character 6", "'print'");
            Tools.assertRefused(
                    Run.tidemark("trace", child.pid(), "none,output=" + Checkout.LAUNCHER + ",maximal=mt"),
                    1,
                    "another kind of file");
            assertThat(Look.by("trace", child.pid()).json().get("options"))
                    .isEqualTo(status.json().get("options"));

            assertThat(Look.by("trace", child.pid(), "off").text("/on")).isEqualTo("false");
            assertThat(child.step("hook-calls"))
                    .as("its bytecode is its own again")
                    .isZero();
            child.step("cart", 2);
            assertThat(printed(child)).isEqualTo(lines);
            Tools.await(
                    "its thread is gone", () -> !Kernel.threadNames(child.pid()).contains("tidemark-trace"));
        }
    }

    @Test
    void countsAreExactUnderEightThreadsAndReachALaterComponent() throws IOException {
        try (Child child = start(
                Jdk.current(),
                "count={shop{steps},mt{entry}},methods=*$Cart.price,trigger=tpnid{shop.0,jstacktrace,1000,3},stackdepth=1")) {
            assertThat(child.step("steps", 8, 200_000)).isEqualTo(1);
            assertThat(printed(child))
                    .hasSize(6)
                    .filteredOn(line -> line.contains("[1] dev.tidemark.tests.Traced.lambda$steps"))
                    .hasSize(3);
            assertThat(Run.tidemark("trace", "list", "--pid", child.pid(), "shop")
                            .succeeded()
                            .out())
                    .containsPattern("shop.0 +Event +4 +steps +step %d %d %s");
        }
        assertThat(Files.readAllLines(folder.resolve("utTrcCounters")))
                .containsExactly("mt.3 1600000 ", "shop.0 1600000 ");
        assertThat(files("*.trc")).isEmpty();
    }

    @OnJdks(
            value = 25,
            full = {17, 21})
    @OnlyInFullMatrix
    void tracingTheJdkAndTheEngineItselfNeitherRecursesNorHangs(int version) {
        try (Child child = start(
                Tools.jdk(version),
                "maximal=all,methods={java/lang/*(),java/util/concurrent/*,java/nio/Direct*,dev/tidemark/*}",
                "-Xverify:all")) {
            assertThat(child.step("cart", 2)).isEqualTo(3);
            child.step("steps", version == 17 ? 8 : 200, 20, version == 17 ? "platform" : "virtual");
            assertThat(Look.by("trace", child.pid()).json().get("skipped").toString())
                    .contains(
                            "dev/tidemark/agent/*: it is a part of the engine",
                            "java/lang/Object.<init>: the engine needs it",
                            "it is native");
            assertThat(records(files("*.trc"), "mt.30").stream().map(record -> record.text("/text")))
                    .anyMatch(text -> text.matches("this: \\(String\\)\".*method arguments.*"));
            assertThat(child.otherOutput()).doesNotContain("failure", "Error");
        }
    }

    @Test
    void overflowsOddThreadsAndShutdownHooksLoseNothingButTheirOwnHits() {
        Path file = folder.resolve("a.trc");
        String options =
                "maximal=mt,exception=mt,methods=*$Cart.*,trigger=method{*$Cart.add,javadump},output={" + file + ",1m}";
        try (Child child = start(Tools.jdk(21), options, "-Xss256k")) {
            assertThat(child.step("overflow")).isEqualTo(12);
            assertThat(child.step("overflow", "virtual")).isEqualTo(12);
            assertThat(child.step("odd-thread")).isEqualTo(1);
            assertThat(files("javacore.*"))
                    .singleElement()
                    .satisfies(dump -> assertThat(dump).content().contains("Cart.add"));
            child.step("at-exit");
            assertThat(child.otherOutput()).doesNotContain("failure");
            child.signal("TERM");
            assertThat(child.status()).isEqualTo(143);
        }
        List<Look> last = records(List.of(file), "mt.9");
        assertThat(last.get(last.size() - 1).text("/threadName")).startsWith("Thread-");
    }

    @Test
    void whatCannotBeTracedIsNamedAndTheProgramRuns() throws IOException {
        // Each return grows by a call of the hook, which takes the method past 64 KiB.
        String body = IntStream.range(0, 5000)
                .mapToObj(i -> "if (i == " + i + ") return i;\n")
                .collect(Collectors.joining());
        Path source = Files.writeString(
                folder.resolve("Big.java"),
                "class Big { static int f(int i) {\n" + body
                        + "return 0; }\n public static void main(String[] a) { System.out.print(f(7)); } }");
        assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, source.toString()))
                .isZero();
        Function<String, Run> with = options -> Run.of(
                        List.of(
                                Jdk.current().tool("java").toString(),
                                "-javaagent:" + Checkout.AGENT + "=" + options,
                                "-cp",
                                folder.toString(),
                                "Big"),
                        Map.of())
                .succeeded();
        Run big = with.apply("print=mt,methods=Big.*");
        assertThat(big.out() + big.err()).isEqualTo("7tidemark: Big is not traced: its method f would pass 64 KiB\n");
        Run wrong = with.apply("print=mt,methods=Big.main,print=gc{gcloger}");
        assertThat(wrong.out() + wrong.err())
                .startsWith("7tidemark: at character 36")
                .contains("'gclogger'")
                .hasLineCount(1);
    }

    @Test
    void aJdkBefore17IsRefused() {
        try (Child old = Child.start(Tools.jdk(11))) {
            Tools.assertRefused(Run.tidemark("trace", old.pid(), "print=gc"), 1, "JDK 11", "17 or later");
        }
    }
}
