package dev.tidemark.tests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.harness.Checkout;
import dev.tidemark.harness.Child;
import dev.tidemark.harness.Jdk;
import dev.tidemark.harness.Run;
import java.io.File;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.DoubleFunction;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;

/** The page, in Chromium. */
class PageTest {
    private static final String HOSTILE = "</script><img src=x onerror=alert(1)>";

    @TempDir
    static Path folder;

    private static ChromeDriver browser;

    @BeforeAll
    static void start() {
        Tools.require(Files.exists(Path.of("/usr/bin/chromedriver")), "chromium and chromium-driver");
        ChromeOptions options = new ChromeOptions()
                .setBinary("/usr/bin/chromium")
                .addArguments(
                        "--headless",
                        "--no-sandbox",
                        "--disable-gpu",
                        "--disable-dev-shm-usage",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--no-first-run");
        options.setCapability("goog:loggingPrefs", Map.of("browser", "ALL"));
        browser = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(new File("/usr/bin/chromedriver"))
                        .build(),
                options);
    }

    @AfterAll
    static void quit() {
        if (browser != null) {
            browser.quit();
        }
    }

    private static void open(Path page, int width, String scheme) {
        browser.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", 800, "deviceScaleFactor", 1, "mobile", false));
        browser.executeCdpCommand(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", scheme))));
        browser.get(page.toUri().toString());
        assertThat(browser.executeScript("return document.documentElement.scrollWidth <= innerWidth"))
                .isEqualTo(true);
        assertThat(browser.executeScript("return performance.getEntriesByType('resource').length"))
                .isEqualTo(0L);
        assertThat(browser.manage().logs().get("browser").getAll()).isEmpty();
    }

    private static WebElement find(String selector) {
        return browser.findElement(By.cssSelector(selector));
    }

    private static void press(CharSequence... keys) {
        new Actions(browser).sendKeys(keys).perform();
    }

    /** A finger goes down at one share of the element's width, and up at another. */
    private static void touch(WebElement element, double from, double to) {
        List<?> box = (List<?>) browser.executeScript(
                "arguments[0].scrollIntoView({block: 'center'}); const box = arguments[0].getBoundingClientRect(); return [box.left, box.width, box.top + box.height / 2]",
                element);
        double[] figures = box.stream()
                .mapToDouble(figure -> ((Number) figure).doubleValue())
                .toArray();
        DoubleFunction<List<Map<String, Double>>> at =
                share -> List.of(Map.of("x", figures[0] + share * figures[1], "y", figures[2]));
        browser.executeCdpCommand(
                "Input.dispatchTouchEvent", Map.of("type", "touchStart", "touchPoints", at.apply(from)));
        for (int step = 1; from != to && step <= 4; step++) {
            browser.executeCdpCommand(
                    "Input.dispatchTouchEvent",
                    Map.of("type", "touchMove", "touchPoints", at.apply(from + (to - from) * step / 4)));
        }
        // A finger that is lifted while it moves flings the page, and the next tap only stops that.
        LockSupport.parkNanos(from == to ? 0 : 200_000_000);
        browser.executeCdpCommand("Input.dispatchTouchEvent", Map.of("type", "touchEnd", "touchPoints", List.of()));
    }

    private static void tap(WebElement element) {
        touch(element, 0.5, 0.5);
    }

    private static WebElement button(String section, String text) {
        return browser.findElements(By.cssSelector(section + " button")).stream()
                .filter(each -> each.getText().startsWith(text))
                .findFirst()
                .orElseThrow();
    }

    @Test
    void onAPhoneAFingerFindsWhoHeldMemoryAtASpikeAndZooms() {
        Path recording = folder.resolve("spike.jfr");
        Path page = folder.resolve("spike.html");
        try (Child child = Child.start(Jdk.current(), "-Xmx64m", Tools.tracking(folder.resolve("spike.state")));
                Child recorder = Child.launch(
                        List.of(
                                Checkout.LAUNCHER.toString(),
                                "record",
                                String.valueOf(child.pid()),
                                "-o",
                                recording.toString()),
                        Map.of())) {
            for (List<?> step : List.of(
                    List.of("deflaters", 20, "kept"),
                    List.of("hold", 2_000, 100_000),
                    List.of("release"),
                    List.of("trim"))) {
                long size = recording.toFile().length();
                Tools.await("more is recorded", () -> recording.toFile().length() > size);
                child.step(step.toArray());
            }
            child.kill();
            recorder.status();
        }
        Run.tidemark("report", recording, "--html", page).succeeded();
        browser.executeCdpCommand("Emulation.setTouchEmulationEnabled", Map.of("enabled", true));
        open(page, 360, "light");
        assertThat(browser.getTitle()).contains("spike.jfr");
        assertThat(find("main section").getText()).contains("DIED", "SPIKE");
        assertThat(
                        browser.executeScript(
                                "return [...document.querySelectorAll('td')].every((cell) => cell.getBoundingClientRect().right <= innerWidth)"))
                .isEqualTo(true);
        touch(find("#memory .u-over"), 0.01, 0.01);
        Tools.await("the start is chosen", () -> !find(".moment").getText().contains("libplanted.so"));
        tap(find(".finding .when"));
        Tools.await("the spike is chosen", () -> find(".moment").getText().contains("libplanted.so"));
        assertThat(find(".moment").getText()).as(find("main section").getText()).contains("NativeSteps");
        assertThat(find(".moment").getText()).containsPattern("libplanted.so\\s+19\\d MiB");

        assertThat(button("#memory", "Reset").isEnabled()).isFalse();
        touch(find("#memory .u-over"), 0.2, 0.7);
        Tools.await("it has zoomed", () -> button("#memory", "Reset").isEnabled());
        tap(button("#memory", "Reset"));
        Tools.await("it is reset", () -> !button("#memory", "Reset").isEnabled());

        Path compared = folder.resolve("compare.html");
        Run.tidemark("compare", recording, folder.resolve("spike.state"), "--html", compared)
                .succeeded();
        open(compared, 360, "dark");
        assertThat(find(".flames").getText()).contains("libz");
        browser.executeCdpCommand("Emulation.setTouchEmulationEnabled", Map.of("enabled", false));
    }

    @Test
    void aReplayHasACurveForEachAllocator() {
        Path trace = folder.resolve("a.mt");
        Path page = folder.resolve("replay.html");
        try (Child child = Child.start(Jdk.current(), "-agentpath:" + Checkout.TRACKER + "=malloc-trace=" + trace)) {
            child.step("freed", 5000, 8000, 100);
        }
        Run.tidemark("replay", trace, "--only", "glibc,glibc-trim", "--settle", "300ms", "--repeats", 1, "--html", page)
                .succeeded();
        open(page, 390, "dark");
        assertThat(browser.findElements(By.cssSelector("figure canvas"))).hasSize(2);
        assertThat(find("[data-drawing=settling] .legend").getText())
                .containsPattern("(?s)glibc\\s+[45]\\d MiB.*glibc-trim\\s+1?\\d(\\.\\d)? MiB");
        assertThat(find("#findings").getText()).contains("TrimNativeHeapInterval");
    }

    @Test
    void aRecordingIsDrawnAndWorksByKeyboard() {
        Path recording = folder.resolve("a.jfr");
        Path page = folder.resolve("a.html");
        try (Child child = Child.start(Jdk.current(), "-Xmx128m", "-XX:NativeMemoryTracking=summary")) {
            child.step("burn", URLEncoder.encode(HOSTILE, UTF_8), 1_000_000);
            child.step("every", 100, "malloc", 10, 100_000);
            child.step("every", 100, "deflaters", 1, "kept");
            Run.tidemark("record", child.pid(), "-o", recording, "--for", "5s", "--track")
                    .succeeded();
        }
        Run.tidemark("report", recording, "--html", page).succeeded();

        open(page, 1280, "light");
        assertThat(find("main section").getText()).startsWith("Findings").contains("LEAK", "libplanted.so");
        assertThat(find("#cpu table").getText()).contains(HOSTILE);
        assertThat(browser.findElements(By.tagName("img"))).isEmpty();
        assertThat(browser.findElements(By.tagName("canvas"))).hasSize(6);

        find("#memory .plot").sendKeys(Keys.HOME);
        String first = find("#memory .legend").getText();
        press(Keys.END);
        assertThat(find("#memory .legend").getText()).contains("malloc").isNotEqualTo(first);

        find(".tools input").sendKeys("StreamSteps.deflaters:");
        assertThat(find(".status").getText()).matches("Matching frames hold .* \\([12]\\d\\.\\d%\\)");
        find(".tools input").clear();
        find(".tools input").sendKeys("deflater");
        assertThat(find(".status").getText()).matches("Matching frames hold .* \\([12]\\d\\.\\d%\\)");
        press(Keys.TAB, Keys.ARROW_DOWN, Keys.ARROW_RIGHT);
        WebElement owner = browser.switchTo().activeElement();
        assertThat(owner.getText()).startsWith("libz");
        press(Keys.ENTER);
        assertThat(find(".flames").getText()).contains("Deflater.init").doesNotContain("libplanted");
        press(Keys.ESCAPE);
        assertThat(find(".flames").getText()).contains("libplanted");
        assertThat(browser.findElements(By.cssSelector(".tools [aria-pressed]")))
                .extracting(WebElement::getText)
                .containsExactly("Live", "At the peak", "Growth");

        String light = find("body").getCssValue("background-color");
        open(page, 360, "dark");
        assertThat(find("body").getCssValue("background-color")).isNotEqualTo(light);
        find("#theme").sendKeys(Keys.ENTER);
        assertThat(find("body").getCssValue("background-color")).isEqualTo(light);
    }

    @Test
    void memoryAndLeaksWritePagesAndAFrameStaysText() throws IOException {
        try (Child child = Child.start(Jdk.current())) {
            child.step("deflaters", 400, "kept");
            Run.tidemark("memory", child.pid(), "--html", folder.resolve("memory.html"))
                    .succeeded();
            child.step("every", 50, "malloc", 10, 100_000);
            Run.tidemark("leaks", child.pid(), "--for", "2s", "--html", folder.resolve("leaks.html"))
                    .succeeded();
        }
        open(folder.resolve("memory.html"), 360, "light");
        assertThat(find("main").getText()).contains("zlib deflate streams", "malloc, in use");
        assertThat(find("#holders .flames").getText()).contains("KEPT");
        open(folder.resolve("leaks.html"), 1280, "light");
        assertThat(find("#stacks .flames").getText()).contains("NativeSteps.allocate");

        Path nmt = Files.writeString(
                folder.resolve("nmt"),
                "Total: reserved=9KB, committed=9KB\n-  " + HOSTILE
                        + " (reserved=9KB, committed=9KB)\n[0x01] </script><b>\n (malloc=9KB #1)\n");
        Run.tidemark("report", nmt, "--html", folder.resolve("nmt.html")).succeeded();
        open(folder.resolve("nmt.html"), 1280, "light");
        assertThat(find("main").getText()).contains(HOSTILE, "</script><b>");
    }
}
