import java.io.*;
import java.lang.reflect.Modifier;
import java.net.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.jar.*;
import java.util.stream.*;
import java.util.zip.*;
import javax.tools.*;

/**
 * Compiles many programs in one JVM, since starting the compiler costs ten times as much as compiling one.
 *
 * The arguments are a library and then a folder of sources for each program. The output is a zip file, which has
 * FOLDER.jar or FOLDER.errors for each. No code of a program runs here, and none sees another's sources.
 */
class Compile {
    static final JavaCompiler COMPILER = ToolProvider.getSystemJavaCompiler();
    static final StandardJavaFileManager FILES = COMPILER.getStandardFileManager(null, null, StandardCharsets.UTF_8);
    // Joining strings with invokedynamic would add a third to the start of each run.
    static final List<String> OPTIONS = List.of("-proc:none", "-nowarn", "-XDstringConcat=inline");
    static final List<String> USUAL_MAIN_CLASSES = List.of("Problem", "Main");

    public static void main(String[] arguments) throws IOException {
        File library = new File(arguments[0]);
        FILES.setLocation(StandardLocation.CLASS_PATH, List.of(library));
        try (ZipOutputStream results = new ZipOutputStream(new BufferedOutputStream(System.out))) {
            for (String folder : Arrays.copyOfRange(arguments, 1, arguments.length)) {
                Path classes = Files.createDirectory(Path.of(folder + ".classes"));
                String errors = compile(Path.of(folder), classes);
                Optional<String> main = errors.isEmpty() ? mainClass(classes, library) : Optional.empty();
                results.putNextEntry(new ZipEntry(folder + (main.isPresent() ? ".jar" : ".errors")));
                String reason = errors.isEmpty() ? "error: no class has a main method" : errors;
                results.write(main.isPresent() ? jar(classes, main.get(), library) : reason.getBytes("UTF-8"));
            }
        }
    }

    /** Returns the first errors, or nothing if there are none. */
    static String compile(Path folder, Path classes) throws IOException {
        List<JavaFileObject> sources = new ArrayList<>();
        for (JavaFileObject file : FILES.getJavaFileObjectsFromPaths(filesIn(folder, ".java"))) {
            sources.add(new ForwardingJavaFileObject<JavaFileObject>(file) {
                @Override
                public boolean isNameCompatible(String name, Kind kind) {  // A public class may have any name.
                    return !name.endsWith("-info");
                }
            });
        }
        FILES.setLocation(StandardLocation.CLASS_OUTPUT, List.of(classes.toFile()));
        DiagnosticCollector<JavaFileObject> messages = new DiagnosticCollector<>();
        if (COMPILER.getTask(null, FILES, messages, OPTIONS, null, sources).call()) {
            return "";
        }
        return messages.getDiagnostics().stream()
            .filter(message -> message.getKind() == Diagnostic.Kind.ERROR)
            .limit(3)
            .map(message -> "line " + message.getLineNumber() + ": error: " + message.getMessage(Locale.ROOT))
            .collect(Collectors.joining("\n", "", "\n"));
    }

    /** Among the classes that have a main method, prefers one that is not nested, then a public one, then a usual name. */
    static Optional<String> mainClass(Path classes, File library) throws IOException {
        List<Class<?>> startable = new ArrayList<>();
        try (URLClassLoader loader = new URLClassLoader(new URL[] {classes.toUri().toURL(), library.toURI().toURL()})) {
            for (Path file : filesIn(classes, ".class")) {
                String name = classes.relativize(file).toString().replaceFirst("\\.class$", "").replace('/', '.');
                try {
                    Class<?> type = Class.forName(name, false, loader);
                    if (Modifier.isStatic(type.getMethod("main", String[].class).getModifiers())) {
                        startable.add(type);
                    }
                } catch (ReflectiveOperationException | LinkageError | SecurityException notStartable) {
                    continue;
                }
            }
        }
        return startable.stream()
            .min(Comparator.<Class<?>, Boolean>comparing(type -> type.getName().contains("$"))
                .thenComparing(type -> !Modifier.isPublic(type.getModifiers()))
                .thenComparing(type -> !USUAL_MAIN_CLASSES.contains(type.getName())))
            .map(Class::getName);
    }

    static byte[] jar(Path classes, String main, File library) throws IOException {
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes().put(Attributes.Name.MAIN_CLASS, main);
        manifest.getMainAttributes().put(Attributes.Name.CLASS_PATH, library.getPath());
        ByteArrayOutputStream content = new ByteArrayOutputStream();
        try (JarOutputStream jar = new JarOutputStream(content, manifest)) {
            for (Path file : filesIn(classes, ".class")) {
                jar.putNextEntry(new ZipEntry(classes.relativize(file).toString()));
                Files.copy(file, jar);
            }
        }
        return content.toByteArray();
    }

    static List<Path> filesIn(Path folder, String suffix) throws IOException {
        try (Stream<Path> paths = Files.walk(folder)) {
            return paths.filter(path -> path.toString().endsWith(suffix)).sorted().collect(Collectors.toList());
        }
    }
}
