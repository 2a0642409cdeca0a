package dev.tidemark.cli;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.Architectures;
import com.tngtech.archunit.library.GeneralCodingRules;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import com.tngtech.archunit.library.dependencies.SlicesRuleDefinition;
import dev.tidemark.Jvm;
import dev.tidemark.cli.command.UsualLook;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.linux.Proc;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the code to the layers that {@code docs/architecture.md} describes. */
class ArchitectureTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> !location.contains("/subjects/"))
            .importPackages("dev.tidemark");

    private static final DescribedPredicate<JavaClass> FACADE = belongToAnyOf(Jvm.class);
    private static final DescribedPredicate<JavaClass> DIAGNOSIS = internal("evidence", "diagnosis");
    private static final DescribedPredicate<JavaClass> RENDERERS = resideInAnyPackage(
            "..cli.common..",
            "..cli.text..",
            "..cli.json..",
            "..cli.html..",
            "..cli.result..",
            "..cli.output.templates..");

    private static DescribedPredicate<JavaClass> internal(String... names) {
        return resideInAnyPackage(Stream.of(names)
                .map(name -> "dev.tidemark.internal." + name + "..")
                .toArray(String[]::new));
    }

    @Test
    void layersDependOnlyOnThoseBelowThem() {
        Architectures.layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .ensureAllClassesAreContainedInArchitecture()
                .layer("readers")
                .definedBy(internal(
                                "base",
                                "image",
                                "ledger",
                                "linux",
                                "allocator",
                                "runtime",
                                "tracker",
                                "process",
                                "holders",
                                "coredump")
                        .or(resideInAnyPackage("dev.tidemark").and(DescribedPredicate.not(FACADE))))
                .layer("diagnosis")
                .definedBy(DIAGNOSIS)
                .layer("features")
                .definedBy(internal(
                        "sources",
                        "recording",
                        "cpu",
                        "vitals",
                        "management",
                        "top",
                        "fleet",
                        "doctor",
                        "nmtcost",
                        "replay",
                        "tracing"))
                .layer("renderers")
                .definedBy(RENDERERS)
                .layer("commands")
                .definedBy(resideInAnyPackage("dev.tidemark.cli", "..cli.command..", "..cli.terminal..")
                        .or(FACADE))
                .whereLayer("readers")
                .mayNotAccessAnyLayer()
                .whereLayer("diagnosis")
                .mayOnlyAccessLayers("readers")
                .whereLayer("features")
                .mayOnlyAccessLayers("readers", "diagnosis")
                .whereLayer("commands")
                .mayNotBeAccessedByAnyLayer()
                .check(CLASSES);
    }

    /** A sub-package is a package. The API's package cannot be divided, so each of its classes counts as one. */
    private static void checkFreeOfCycles(JavaClasses classes) {
        SlicesRuleDefinition.slices()
                .assignedFrom(new SliceAssignment() {
                    @Override
                    public SliceIdentifier getIdentifierOf(JavaClass type) {
                        if (type.getPackageName().equals("dev.tidemark")) {
                            return SliceIdentifier.of(type.getName().split("\\$", 2)[0]);
                        }
                        return classes.contain(type.getName())
                                ? SliceIdentifier.of(type.getPackageName())
                                : SliceIdentifier.ignore();
                    }

                    @Override
                    public String getDescription() {
                        return "packages";
                    }
                })
                .should()
                .beFreeOfCycles()
                .check(classes);
    }

    @Test
    void packagesFormNoCycle() {
        checkFreeOfCycles(CLASSES);
    }

    @Test
    void theAgentsPackagesFormNoCycle() {
        Path agent = Path.of("../agent/target/classes");
        assumeTrue(Files.isDirectory(agent), "the module agent is not built");
        checkFreeOfCycles(new ClassFileImporter().importPath(agent));
    }

    /** The classes that match, and those of ours that use one that matches, directly or through others of ours. */
    private static DescribedPredicate<JavaClass> leadTo(String description, DescribedPredicate<JavaClass> end) {
        return DescribedPredicate.describe("lead to " + description, start -> {
            Set<JavaClass> seen = new HashSet<>(Set.of(start));
            Deque<JavaClass> waiting = new ArrayDeque<>(seen);
            while (!waiting.isEmpty()) {
                JavaClass type = waiting.remove();
                if (end.test(type)) {
                    return true;
                } else if (CLASSES.contain(type.getName())) {
                    type.getDirectDependenciesFromSelf().stream()
                            .map(Dependency::getTargetClass)
                            .filter(seen::add)
                            .forEach(waiting::add);
                }
            }
            return false;
        });
    }

    @Test
    void evidenceAndDiagnosisDoNoInputOrOutput() {
        noClasses()
                .that(DIAGNOSIS)
                .should()
                .dependOnClassesThat(leadTo(
                        "files or sockets",
                        resideInAnyPackage("java.io..", "java.nio.file..", "java.nio.channels..", "java.net..")))
                .check(CLASSES);
    }

    @Test
    void renderersTouchNoProcess() {
        noClasses()
                .that(RENDERERS)
                .should()
                .dependOnClassesThat(
                        leadTo("a process", belongToAnyOf(Proc.class, MemoryReader.class, ProcessBuilder.class)))
                .check(CLASSES);
    }

    /** The launcher runs that look from the boot path, from which the other jars cannot be seen. */
    @Test
    void theUsualLookNeedsOnlyTheJarsOnItsBootPath() {
        DescribedPredicate<JavaClass> otherJars = DescribedPredicate.not(resideInAnyPackage(
                        "java..",
                        "javax..",
                        "com.sun.management",
                        "org.jspecify..",
                        "dev.tidemark..",
                        "com.fasterxml.jackson.core..",
                        "picocli..")
                .or(DescribedPredicate.describe(
                        "primitive",
                        (JavaClass type) -> type.getBaseComponentType().isPrimitive())));
        noClasses()
                .that(belongToAnyOf(UsualLook.class))
                .should()
                .dependOnClassesThat(leadTo("other jars", otherJars))
                .check(CLASSES);
    }

    @Test
    void nothingPrintsPastTheCommandsWriters() {
        GeneralCodingRules.NO_CLASSES_SHOULD_ACCESS_STANDARD_STREAMS.check(CLASSES);
    }
}
