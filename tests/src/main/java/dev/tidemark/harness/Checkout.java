package dev.tidemark.harness;

import java.nio.file.Path;

/** Where things are in the checkout, which the property {@code tidemark.root} names. */
public final class Checkout {
    public static final Path ROOT =
            Path.of(System.getProperty("tidemark.root", ".")).toAbsolutePath().normalize();
    public static final Path LAUNCHER = ROOT.resolve("tidemark");
    public static final Path TRACKER = ROOT.resolve("native/target/libtidemark.so");
    public static final Path SUBJECTS = ROOT.resolve("subjects/basic/target");
    public static final Path LIBRARY_SUBJECTS = ROOT.resolve("subjects/libraries/target");

    public static final Path AGENT = ROOT.resolve("agent/target/tidemark-agent.jar");

    private Checkout() {}
}
