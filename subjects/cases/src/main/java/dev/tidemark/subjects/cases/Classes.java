package dev.tidemark.subjects.cases;

import static dev.tidemark.subjects.cases.Case.applies;
import static dev.tidemark.subjects.cases.Case.keep;

import dev.tidemark.subjects.cases.Case.Request;
import java.net.URL;
import java.net.URLClassLoader;
import javax.script.Bindings;
import javax.script.Compilable;
import javax.script.CompiledScript;
import javax.script.ScriptEngine;
import javax.script.ScriptEngineManager;
import javax.script.ScriptException;

/** Classes that are defined again for each request. */
final class Classes {
    private Classes() {}

    static Request loaders() {
        URL[] path = {Case.class.getProtectionDomain().getCodeSource().getLocation()};
        ClassLoader shared = new URLClassLoader(path, null);
        return number -> {
            ClassLoader loader = applies("reuse") ? shared : new URLClassLoader(path, null);
            Class<?> loaded = loader.loadClass(Case.class.getName()); // Planted
            if (!applies("drop")) {
                keep(loaded);
            }
        };
    }

    static Request groovy() throws ScriptException {
        return rules("groovy");
    }

    static Request nashorn() throws ScriptException {
        return rules("nashorn");
    }

    /** A value is pasted into the script's text, so each request compiles a script that the engine has not seen. */
    private static Request rules(String language) throws ScriptException {
        ScriptEngine engine = new ScriptEngineManager().getEngineByName(language);
        CompiledScript compiled = ((Compilable) engine).compile("amount * 2 > 100");
        Bindings values = engine.createBindings();
        return number -> {
            if (applies("compile")) {
                values.put("amount", number);
                compiled.eval(values);
            } else {
                engine.eval(number + " * 2 > 100"); // Planted
            }
        };
    }
}
