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
        open(folder.resolve("leaks.html"), 1280, "light");
        assertThat(find(".flames").getText()).contains("NativeSteps.allocate");

        Path nmt = Files.writeString(
                folder.resolve("nmt"),
                "Total: reserved=9KB, committed=9KB\n-  " + HOSTILE
                        + " (reserved=9KB, committed=9KB)\n[0x01] </script><b>\n (malloc=9KB #1)\n");
        Run.tidemark("report", nmt, "--html", folder.resolve("nmt.html")).succeeded();
        open(folder.resolve("nmt.html"), 1280, "light");
        assertThat(find("main").getText()).contains(HOSTILE, "</script><b>");
    }
}
