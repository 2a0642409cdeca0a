package dev.tidemark.internal.diagnosis.wording;

import dev.tidemark.internal.diagnosis.catalogue.RuntimeEntries;
import dev.tidemark.internal.diagnosis.rules.Judgement;
import dev.tidemark.internal.evidence.Evidence;
import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.runtime.Vm;
import dev.tidemark.internal.tracker.Frame;
import java.util.List;
import java.util.stream.Stream;

/** What is said of memory that the JIT compiler has taken. */
record CompilerWording(Evidence evidence, Judgement judgement) {
    static boolean applies(Judgement judgement) {
        return judgement.fact() == Judgement.Fact.LEFT_BY_COMPILER
                || (judgement.verdict() == Verdict.SPIKE
                        && RuntimeEntries.COMPILER.equals(judgement.account().entry()));
    }

    /** A stack says which method it was taken for. Otherwise it is the one that is still being compiled, or one that is huge. */
    private List<String> methods() {
        List<String> ofStack = judgement.account().account().marks().frames().stream()
                .filter(Frame::isCompiled)
                .map(Frame::name)
                .toList();
        Vm vm = evidence.program().vm();
        if (!ofStack.isEmpty() || vm == null) {
            return ofStack;
        }
        return judgement.fact() == Judgement.Fact.COMPILING
                        && !vm.ownMalloc().compiling().isEmpty()
                ? vm.ownMalloc().compiling()
                : Stream.ofNullable(vm.ownMalloc().hugeMethod()).toList();
    }

    /** The sentence that follows a summary, or nothing. */
    String summary() {
        List<String> methods = methods();
        Vm vm = evidence.program().vm();
        if (methods.isEmpty()) {
            return "";
        } else if (judgement.account().account().marks().frames().isEmpty()
                && vm != null
                && !methods.equals(vm.ownMalloc().compiling())) {
            return " That was most likely for " + methods.get(0)
                    + ", which is far longer than any other compiled method.";
        }
        return (judgement.fact() == Judgement.Fact.COMPILING ? " It is compiling " : " It was compiling ")
                + Sentences.list(methods) + ".";
    }

    List<String> advice() {
        List<String> methods = methods();
        if (methods.isEmpty()) {
            return List.of(
                    "Code: the tracker names the method, if it is there during the compilation. 'tidemark jvm-options' has it there from the start.");
        }
        String method = methods.get(0);
        int dot = method.lastIndexOf('.');
        String option = "-XX:CompileCommand=exclude," + method.substring(0, dot) + "::" + method.substring(dot + 1);
        // A name comes from the target, so it only goes into a command as one quoted word.
        return option.matches("[\\w.:,=$<>-]+")
                ? List.of("Flag: " + (option.matches("[\\w.:,=-]+") ? option : "'" + option + "'")
                        + " keeps the compiler from it. That method then runs much slower, so split it if it is hot.")
                : List.of("Fix: split that method into smaller ones.");
    }
}
