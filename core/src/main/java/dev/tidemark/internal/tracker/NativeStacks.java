package dev.tidemark.internal.tracker;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Makes sites of the stacks that another profiler took, so that they are known as the tracker's own are. */
public final class NativeStacks {
    private static final Pattern ALLOCATOR = Pattern.compile("lib(jemalloc|tcmalloc|mimalloc|asyncProfiler).*");
    private static final Pattern RUNTIME = Pattern.compile("lib(c|stdc\\+\\+|c\\+\\+|gcc_s|pthread)[-.].*|ld-.*");
    private static final Pattern JNI_FUNCTION = Pattern.compile("Java_([A-Za-z]\\w{1,500}?)(?:__.*)?");

    private NativeStacks() {}

    /** The owner is the first library on the stack that is neither the allocator nor the C or C++ runtime. Frames are leaf first. */
    public static Site site(List<Frame> stack, long bytes, long blocks) {
        List<Frame> frames = new ArrayList<>(stack.stream()
                .dropWhile(frame -> frame instanceof Frame.Native call
                        && ALLOCATOR.matcher(call.module().name()).matches())
                .toList());
        String owner = frames.stream()
                .takeWhile(Frame.Native.class::isInstance)
                .map(frame -> ((Frame.Native) frame).module())
                .filter(module -> !module.path().isEmpty())
                .map(Frame.Module::name)
                .filter(name -> !RUNTIME.matcher(name).matches())
                .findFirst()
                .orElse(Owner.RUNTIME);
        if (frames.stream().noneMatch(Frame.Java.class::isInstance)) {
            frames.stream()
                    .flatMap(frame -> javaMethod(frame.name()).stream())
                    .findFirst()
                    .ifPresent(frames::add);
        }
        return new Site(owner, false, bytes, blocks, 0, 0, 0, frames);
    }

    /** A profiler that cannot walk Java frames still shows the native method, by the name of its C function. */
    public static Optional<Frame.Java> javaMethod(String function) {
        Matcher jni = JNI_FUNCTION.matcher(function);
        if (function.startsWith("Unsafe_AllocateMemory") || function.startsWith("Unsafe_ReallocateMemory")) {
            return Optional.of(new Frame.Java("jdk.internal.misc.Unsafe.allocateMemory0", 0));
        }
        return jni.matches()
                ? Optional.of(new Frame.Java(
                        jni.group(1)
                                .replace("_00024", "$")
                                .replaceAll("_(?!1)", ".")
                                .replace("_1", "_"),
                        0))
                : Optional.empty();
    }

    public static Map<String, Long> byOwner(Collection<Site> sites) {
        return sites.stream().collect(Collectors.toMap(Site::owner, Site::live, Long::sum));
    }
}
