package dev.tidemark.internal.diagnosis.catalogue;

import dev.tidemark.internal.tracker.Frame;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Tells the user's own frames from those of the JDK and of libraries, by package. */
public final class UserCode {
    private static final List<String> JDK = List.of("java.", "javax.", "jdk.", "sun.", "com.sun.", "jakarta.");

    /** Those that have an entry take memory for their callers. */
    private static final List<String> ALLOCATING = Entries.ALL.stream()
            .flatMap(entry -> entry.signs().packages().stream())
            .toList();

    /** These lie between the user's code and an allocation, or run the user's code. */
    private static final List<String> OTHER_LIBRARIES = List.of(
            ("io.vertx. io.quarkus. io.micronaut. reactor. akka. scala. kotlin. kotlinx. clojure. okio. okhttp3. ch.qos. "
                            + "org.springframework. org.hibernate. org.jboss. org.glassfish. org.agrona. com.fasterxml. com.zaxxer. "
                            + "com.google.common. com.google.protobuf. org.eclipse.jetty. org.apache.commons. org.apache.catalina. "
                            + "org.apache.tomcat. org.apache.kafka. org.apache.flink. org.apache.spark. org.apache.hadoop. "
                            + "org.slf4j. org.apache.logging. org.apache.log4j. io.micrometer. io.prometheus. io.opentelemetry. com.codahale. "
                            + "com.github.benmanes. org.ehcache. net.sf.ehcache. com.hazelcast. org.h2. org.postgresql. com.mysql. com.mongodb. "
                            + "io.lettuce. redis.clients. software.amazon. com.amazonaws. org.apache.coyote. org.apache.http. org.apache.hc. "
                            + "io.undertow. io.reactivex. org.apache.pekko. net.bytebuddy. org.aspectj. com.google.gson. com.google.inject.")
                    .split(" "));

    /** Most code under these is a library's, but each is also some user's own. */
    private static final List<String> PUBLISHERS = List.of("org.apache.", "com.google.", "org.eclipse.");

    /** Under these, as under the publishers, the third part of a package names the project. */
    private static final List<String> HOSTS = List.of("com.github.", "io.github.");

    /** A library that was copied into another project's package often has one of these in it. */
    private static final List<String> RELOCATED =
            List.of(".shaded.", ".shade.", ".thirdparty.", ".repackaged.", ".relocated.");

    /** A framework makes such classes in the user's packages, but the user has no source for them. */
    private static final List<String> PROXIES =
            List.of("CGLIB$$", "$ByteBuddy$", "$HibernateProxy$", "$$EnhancerBy", "_$$_", "_ClientProxy");

    private UserCode() {}

    /**
     * The first frame of the most likely kind. A library that is in no list is known by having the native method, or by calling
     * {@code Unsafe}, while other code calls it.
     *
     * @param main the main class; a jar's name tells nothing
     */
    static Optional<Frame.Java> firstFrame(List<Frame> frames, String main) {
        List<Frame.Java> java = frames.stream()
                .filter(Frame.Java.class::isInstance)
                .map(Frame.Java.class::cast)
                .toList();
        List<Frame.Java> outside = java.stream()
                .filter(frame -> !frame.name().isEmpty()
                        && !isJdk(frame.name())
                        && !frame.name().contains("$$Lambda"))
                .toList();
        String binding = project(java.stream()
                .map(Frame::name)
                .filter(name -> !name.contains(".misc.Unsafe."))
                .findFirst()
                .orElse(""));
        String own = project(
                main.endsWith(".jar") || main.isEmpty()
                        ? outside.stream()
                                .map(Frame::name)
                                .filter(name -> name.endsWith(".main"))
                                .findFirst()
                                .orElse("")
                        : main.substring(main.lastIndexOf('/') + 1) + ".main");
        Predicate<Frame.Java> isOwn = frame -> project(frame.name()).equals(own) && !isAmong(frame.name(), ALLOCATING);
        Predicate<Frame.Java> isBinding = frame -> project(frame.name()).equals(binding);
        Predicate<Frame.Java> unlisted = frame -> !isLibrary(frame);
        Predicate<Frame.Java> unpublished = unlisted.and(frame -> !isAmong(frame.name(), PUBLISHERS));
        Predicate<Frame.Java> hasLine = frame -> frame.line() > 0;
        return Stream.<Predicate<Frame.Java>>of(
                        isOwn.and(unlisted).and(hasLine),
                        unpublished.and(isBinding.negate()),
                        unpublished.and(hasLine),
                        unlisted.and(isBinding.negate()),
                        isOwn,
                        unlisted,
                        isBinding.negate().and(frame -> !isAmong(frame.name(), ALLOCATING)),
                        isBinding.negate(),
                        frame -> true)
                .flatMap(choice -> outside.stream().filter(choice).limit(1))
                .findFirst();
    }

    /** Whether a class, or a field of one, is neither the JDK's nor a known library's. */
    public static boolean isOwn(String name) {
        return !startsWithAny(name, JDK) && !isLibrary(new Frame.Java(name, 0));
    }

    /** A stack with none of the user's code has such a frame in its place. */
    static boolean isLibrary(Frame frame) {
        return isLibrary(frame.name());
    }

    /** @param name of a class or a method, with its package */
    static boolean isLibrary(String name) {
        return isAmong(name, ALLOCATING)
                || isAmong(name, OTHER_LIBRARIES)
                || Signs.has(name, RELOCATED)
                || Signs.has(name, PROXIES);
    }

    public static boolean isJdk(String name) {
        return startsWithAny(name, JDK);
    }

    /** A shaded copy has the package inside its own. A package of one word could be anyone's there. */
    private static boolean isAmong(String name, List<String> packages) {
        for (String prefix : packages) {
            int at = name.indexOf(prefix);
            if (at == 0 || (at > 0 && name.charAt(at - 1) == '.' && prefix.indexOf('.') < prefix.length() - 1)) {
                return true;
            }
        }
        return false;
    }

    private static boolean startsWithAny(String name, List<String> prefixes) {
        return prefixes.stream().anyMatch(name::startsWith);
    }

    /** The leading parts of the package of a method or a field, with a last dot. */
    public static String project(String method) {
        String[] parts = method.split("\\.");
        int wanted = startsWithAny(method, HOSTS) || startsWithAny(method, PUBLISHERS) ? 3 : 2;
        return String.join(".", Arrays.copyOf(parts, Math.max(0, Math.min(parts.length - 2, wanted)))) + ".";
    }
}
