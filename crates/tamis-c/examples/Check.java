import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BOOLEAN;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;

/**
 * Prints those of its arguments that may be in a filter. It needs Java 22 or later, on 64 bits.
 *
 * <pre>java --enable-native-access=ALL-UNNAMED Check.java denied.tamis ads.example</pre>
 */
@SuppressWarnings("restricted")
public final class Check {
    private static final SymbolLookup LIBRARY =
            SymbolLookup.libraryLookup(System.mapLibraryName("tamis"), Arena.global());
    private static final MethodHandle LOAD =
            function("tamis_filter_load", FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS));
    private static final MethodHandle CONTAINS = function("tamis_filter_contains_text",
            FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, JAVA_LONG, ADDRESS));
    private static final MethodHandle FREE =
            function("tamis_filter_free", FunctionDescriptor.ofVoid(ADDRESS));
    private static final MethodHandle LAST_ERROR =
            function("tamis_last_error", FunctionDescriptor.of(ADDRESS));
    private static final MethodHandle NEXT_WARNING =
            function("tamis_next_warning", FunctionDescriptor.of(ADDRESS));

    private Check() {}

    private static MethodHandle function(String name, FunctionDescriptor signature) {
        return Linker.nativeLinker().downcallHandle(LIBRARY.find(name).orElseThrow(), signature);
    }

    private static String string(MemorySegment pointer) {
        return pointer.reinterpret(Long.MAX_VALUE).getString(0);
    }

    /** Call it on the thread that got the status: each has its own last error and warnings. */
    private static void require(int status) throws Throwable {
        if (status != 0) {
            throw new IOException(string((MemorySegment) LAST_ERROR.invokeExact()));
        }
        MemorySegment warning;
        while ((warning = (MemorySegment) NEXT_WARNING.invokeExact()).address() != 0) {
            System.err.println("warning: " + string(warning));
        }
    }

    public static void main(String[] arguments) throws Throwable {
        if (arguments.length == 0) {
            System.err.println("usage: Check FILE [KEY...]");
            System.exit(2);
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment handle = arena.allocate(ADDRESS);
            require((int) LOAD.invokeExact(arena.allocateFrom(arguments[0]), handle));
            MemorySegment filter = handle.get(ADDRESS, 0);
            try {
                MemorySegment maybe = arena.allocate(JAVA_BOOLEAN);
                for (int index = 1; index < arguments.length; index++) {
                    // In UTF-8, with a zero at the end that is no part of the key.
                    MemorySegment key = arena.allocateFrom(arguments[index]);
                    require((int) CONTAINS.invokeExact(filter, key, key.byteSize() - 1, maybe));
                    if (maybe.get(JAVA_BOOLEAN, 0)) {
                        System.out.println(arguments[index]);
                    }
                }
            } finally {
                FREE.invokeExact(filter);
            }
        } catch (IOException error) {
            System.err.println(error.getMessage());
            System.exit(2);
        }
    }
}
