#include "target/runtimes.h"

#include <fnmatch.h>
#include <string.h>

const struct runtime *runtime_of_module(const char *path)
{
	static const struct runtime runtimes[] = {
		{"@(node|nodejs|libnode.so*)", "run node with --perf-basic-prof", .defies_analysis = true},
		{"deno", "run deno with --v8-flags=--perf-basic-prof", .defies_analysis = true},
		{"@(chrome|chromium|electron)", "run it with --no-sandbox --js-flags=--perf-basic-prof",
		 .defies_analysis = true},
		{"libjvm.so",
		 "run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, or run `jcmd PID "
		 "Compiler.perfmap`",
		 true, .has_code_cache = true},
		{"libcoreclr.so", "set DOTNET_PerfMapEnabled=1", .defies_analysis = true},
		{"?(lib)luajit*", "build LuaJIT with -DLUAJIT_USE_PERFTOOLS", .defies_analysis = true},
		{"beam.*", "run erl with +JPperf true", .defies_analysis = true},
		{"?(lib)ruby*", "run ruby with --yjit-perf", .defies_analysis = true},
		{"?(lib)php*", "set opcache.jit_debug=0x10", .defies_analysis = true},
		{"llvmjit.so", "set jit_profiling_support=on in PostgreSQL", .defies_analysis = false},
		{"?(lib)julia*", "set ENABLE_JITPROFILING=1", .defies_analysis = false},
		{"?(lib)wasmtime*", "run wasmtime with --profile=perfmap", .defies_analysis = false},
		{"?(lib)python3*", "run python with -X perf", .defies_analysis = false},
	};

	for (size_t i = 0; i < sizeof runtimes / sizeof *runtimes; i++)
		if (fnmatch(runtimes[i].file, basename(path), FNM_EXTMATCH) == 0)
			return &runtimes[i];
	return NULL;
}

bool name_defies_analysis(const char *name)
{
	/* V8's, and LuaJIT's. */
	static const char *const starts[] = {"JS:",	 "LazyCompile:", "Function:", "InterpretedFunction:",
					     "Script:",	 "Eval:",	 "Builtin:",  "BytecodeHandler:",
					     "Handler:", "Stub:",	 "RegExp",    "TRACE_"};

	for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
		if (*name == *starts[i] && strncmp(name, starts[i], strlen(starts[i])) == 0)
			return true;
	return false;
}
