"""Gives a Python package mlir-opt's command line. Arguments: the package or a file with `run`, then flags and an input.

With `--serve`, the flags are the first line of standard input, so that one fork server does for all of them.
"""

import gc
import importlib
import importlib.util
import json
import os
import re
import struct
import sys

MARKER = "// -----"
FLAGS = """allow-unregistered-dialect dump-pass-pipeline mlir-disable-threading mlir-print-assume-verified
    mlir-print-debuginfo mlir-print-ir-after-all mlir-print-ir-after-failure mlir-print-ir-before-all
    mlir-print-ir-module-scope mlir-print-local-scope mlir-print-op-generic mlir-print-op-on-diagnostic
    mlir-print-skip-regions pass-pipeline run-reproducer split-input-file verify-each""".split()
REPRODUCER = re.compile(
    r'\{-#\s*external_resources\s*:\s*\{\s*mlir_reproducer\s*:\s*\{\s*pipeline\s*:\s*"([^"]*)"[^#]*#-\}'
)
PIPELINE_TOKEN = re.compile(r""""[^"]*"|'[^']*'|[(){},]|[^(){},"']+""")
PLACE = re.compile(r'"([^"]*)":(\d+):(\d+)')
# A linker may keep a short name only as the end of a longer string.
SHORT_NAMES = {"canonicalize", "cse", "inline", "sccp", "sroa", "mem2reg"}


class Refused(Exception):
    """An orderly error. Its text has yet to be printed."""


def say(text):
    os.write(2, text.encode(errors="replace"))


def leaves(pipeline):
    """Each pass of a textual pipeline, with its options, after the ops that it is nested under."""
    anchors, word, braces = [], "", 0
    for token in PIPELINE_TOKEN.findall(pipeline) + [","]:
        braces += (token == "{") - (token == "}")
        if braces or token not in "(),":
            word += token
            continue
        if token == "(":
            anchors = anchors + [word.strip()]
        elif word.strip():
            yield anchors, word.strip()
        anchors, word = anchors[:-1] if token == ")" else anchors, ""


def nest(anchors, step):
    return "".join(anchor + "(" for anchor in anchors) + step + ")" * len(anchors)


class Bindings:
    """A package with MLIR's standard bindings."""

    def __init__(self, name):
        top = importlib.import_module(name)
        walks = ((root, os.walk(root)) for root in getattr(top, "__path__", []))
        found = [os.path.relpath(place, root) for root, walk in walks for place in first_bindings(walk)]
        if not found:
            sys.exit(f"{name} does not have MLIR's standard bindings; give --python a file that defines `run`")
        self.package = ".".join([name] + [part for part in found[0].split(os.sep) if part != "."])
        self.ir = importlib.import_module(self.package + ".ir")
        self.manager = importlib.import_module(self.package + ".passmanager").PassManager
        self.context, self.setup = self.ir.Context(), []
        self.register()
        self.context.emit_error_diagnostics = True
        self.context.attach_diagnostic_handler(self.report)

    def register(self):
        """Calls each extension's `register_*` functions, with whichever argument they take."""
        libraries = importlib.import_module(self.package + "._mlir_libs")
        registry = self.ir.DialectRegistry()
        names = {file.split(".")[0] for file in os.listdir(libraries.__path__[0]) if re.match(r"_\w+\..*so$", file)}
        for name in sorted(names - {"_mlir", "_mlirRegisterEverything"}):
            try:
                extension = importlib.import_module(f"{libraries.__name__}.{name}")
            except ImportError:
                continue
            for hook in (hook for hook in dir(extension) if hook.startswith("register") and "site_init" not in name):
                for written, arguments in ("context", [self.context]), ("registry", [registry]), ("", []):
                    try:
                        getattr(extension, hook)(*arguments)
                    except TypeError:
                        continue
                    self.setup.append(f"{name}.{hook}({written})")
                    break
        self.context.append_dialect_registry(registry)
        self.context.load_all_available_dialects()

    def configure(self, flags):
        self.flags = flags
        self.context.allow_unregistered_dialects = "allow-unregistered-dialect" in flags
        self.context.enable_multithreading("mlir-disable-threading" not in flags)

    def report(self, diagnostic, severity=None):
        severity = severity or str(diagnostic.severity).split(".")[-1].lower()
        place, where, quote = PLACE.search(str(diagnostic.location)), "<unknown>:0", ""
        if place and place[1] in ("-", ""):
            line, self.lines = int(place[2]), self.lines or self.source.split("\n")
            where = f"<stdin>:{self.first_line + line - 1}:{place[3]}"
            quote = "".join(self.lines[line - 1 : line])[:200] + "\n^\n"
        elif place:
            where = ":".join(place.groups())
        try:
            say(f"{where}: {severity}: {diagnostic.message}\n{quote}")
        except UnicodeError:
            say(f"{where}: {severity}: a message that is not UTF-8\n{quote}")
        if self.flags.get("mlir-print-op-on-diagnostic") != "false":
            for note in diagnostic.notes:
                self.report(note, "note")
        return True

    def parse(self, source, first_line):
        self.source, self.lines, self.first_line = source, None, first_line
        try:
            is_bytecode = source.startswith("ML\udcefR")
            return self.ir.Module.parse(
                source.encode(errors="surrogateescape" if is_bytecode else "replace"), self.context
            )
        except self.ir.MLIRError:
            raise Refused() from None

    def prepare(self, pipeline):
        try:
            manager = self.manager.parse(pipeline, self.context)
        except ValueError as error:
            raise Refused(str(error)) from None
        manager.enable_verifier(self.flags.get("verify-each") not in ("false", "0"))
        return manager

    def run(self, module, pipeline):
        try:
            self.prepare(pipeline).run(module.operation)
        except self.ir.MLIRError:
            raise Refused() from None
        return module

    def show(self, module):
        if "mlir-print-skip-regions" in self.flags:
            return "module {...}\n"
        return module.operation.get_asm(
            binary=True,
            enable_debug_info="mlir-print-debuginfo" in self.flags,
            print_generic_op_form="mlir-print-op-generic" in self.flags,
            use_local_scope="mlir-print-local-scope" in self.flags,
            assume_verified="mlir-print-assume-verified" in self.flags,
        ).decode(errors="replace")

    def has_pass(self, name):
        # Names are looked up in order before any pass is made.
        try:
            self.manager.parse(f"any({name},no.such.pass)", self.context)
        except ValueError as error:
            return "'no.such.pass' does not refer" in str(error)

    def anchors(self, step):
        try:
            self.manager.parse(f"builtin.module({step})", self.context)
        except ValueError as error:
            return re.findall(r"restricted to '([^']+)'", str(error))[:1]
        return []

    def expand(self, pipeline):
        return str(self.prepare(pipeline))

    def contents(self):
        """The dialects and the passes. The bindings list neither, but each name is a string in a library."""
        words = set().union(*map(words_in, libraries()))
        prefixes = {word.split(".")[0] for word in words if "." in word}
        names = {word for word in words if "." not in word} | SHORT_NAMES
        names |= {name[dash.end() :] for name in names for dash in re.finditer("-(?=[a-z])", name)}
        return sorted(filter(self.has_dialect, prefixes)), sorted(filter(self.has_pass, names))

    def has_dialect(self, name):
        try:
            return self.context.get_dialect_descriptor(name) is not None
        except (ValueError, IndexError):
            return False


def first_bindings(walk):
    for place, folders, _ in walk:
        folders.sort()
        if "_mlir_libs" in folders:
            return [place]
    return []


class Function:
    """A file with `PASSES` and `run(source, passes, generic)`. A module is its text, with the passes yet to run."""

    package, setup = None, []

    def __init__(self, path):
        spec = importlib.util.spec_from_file_location("target", path)
        self.own = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(self.own)
        if not hasattr(self.own, "PASSES") or not hasattr(self.own, "run"):
            sys.exit(f"{path} must define `PASSES` and `run(source, passes, generic)`")

    def configure(self, flags):
        self.flags = flags

    def call(self, source, passes):
        try:
            return self.own.run(source, passes, "mlir-print-op-generic" in self.flags)
        except MemoryError:
            raise
        except Exception as error:  # noqa: BLE001 - by the contract, any exception refuses the program
            raise Refused(f"<unknown>:0: error: {error}") from None

    def parse(self, source, _first_line):
        return source, False

    def prepare(self, pipeline):
        passes = [step for _, step in leaves(pipeline)]
        for name in (name for name in passes if not self.has_pass(name)):
            raise Refused(f"<unknown>:0: error: '{name}' does not refer to a registered pass")
        return passes

    def run(self, module, pipeline):
        return self.call(module[0], self.prepare(pipeline)), True

    def show(self, module):
        return module[0] if module[1] else self.call(module[0], [])

    def has_pass(self, name):
        return name in self.own.PASSES

    def anchors(self, _step):
        return []

    def expand(self, pipeline):
        return pipeline

    def contents(self):
        return getattr(self.own, "DIALECTS", []), list(self.own.PASSES)


def libraries():
    """The loaded files that are built on MLIR."""
    with open("/proc/self/maps") as maps:
        paths = {line.split(None, 5)[-1].strip() for line in maps if " r-xp " in line and "/" in line}
    return sorted(path for path in paths if os.path.isfile(path) and b"builtin.module" in constants(path))


def constants(path):
    """The `.rodata` section of a 64-bit ELF file."""
    with open(path, "rb") as file:

        def read(offset, size):
            return os.pread(file.fileno(), size, offset)

        table, entry, count, names = struct.unpack("<40xQ10xHHH", read(0, 64))
        sections = [struct.unpack("<I20xQQ", read(table + entry * at, 40)) for at in range(count)]
        wanted = (place for name, *place in sections if read(sections[names][1] + name, 8) == b".rodata\0")
        return b"".join(read(*place) for place in wanted)


def words_in(path):
    word = re.compile(rb"(?<![\w.-])[a-z][\w.-]+$")
    ends = (word.search(string[-100:]) for string in set(constants(path).split(b"\0")) if 2 < len(string) < 300)
    return {end[0].decode() for end in ends if end}


def help_entry(compiler, name):
    """Whether it is a pipeline, and its lines. A pass prints itself with the default value of each option."""
    anchors = compiler.anchors(name)
    lines = f"      --{name} - " + "".join(f"Runs on '{anchor}'" for anchor in anchors) + "\n"
    try:
        steps = [step for _, step in leaves(compiler.expand(nest(["builtin.module"] + anchors, name)))]
    except Refused:
        return False, lines
    if [step.split("{")[0] for step in steps] != [name]:
        return True, lines
    for option, value in re.findall(r"[{ ]([\w-]+)=([^ }]*)", re.sub(r"=\{.*?\}", "=", steps[0])):
        kind = "" if value in ("true", "false") else "=<int>" if re.fullmatch(r"-?\d+", value) else "=<string>"
        lines += f"        --{option}{kind} -\n"
    return False, lines


def help_text(compiler):
    dialects, names = compiler.contents()
    entries = []
    # Making a pipeline without its options may abort, and a new child then goes on after it.
    while len(entries) < len(names):
        reader, writer = os.pipe()
        child = os.fork()
        if child == 0:
            try:
                for name in names[len(entries) :]:
                    os.write(writer, json.dumps(help_entry(compiler, name)).encode() + b"\n")
            finally:
                os._exit(0)
        os.close(writer)
        with open(reader) as answers:
            entries += map(json.loads, answers)
        os.waitpid(child, 0)
        entries += [(False, "")][: len(names) - len(entries)]
    text = f"Available Dialects: {', '.join(dialects)}\n" + "".join(f"  --{flag}\n" for flag in FLAGS)
    for heading, wanted in ("Passes", False), ("Pass Pipelines", True):
        text += f"    {heading}:\n" + "".join(lines for is_pipeline, lines in entries if is_pipeline == wanted)
    return text


def version_text():
    from importlib import metadata

    paths, lines = libraries(), []
    for package in metadata.distributions():
        own = {os.path.basename(path): path for path in paths}
        listed = (line.split(",")[0] for line in (package.read_text("RECORD") or "").splitlines())
        if any(own.get(os.path.basename(file), "").endswith(file) for file in listed):
            lines.append(f"{package.metadata['Name']} {package.version}")
    lines.append("Python " + sys.version.split()[0])
    if any(b"cast<Ty>() argument of incompatible type" in constants(path) for path in paths):
        lines.append("with assertions")
    return ", ".join(lines) + "\n"


def read_flags(compiler, arguments):
    flags, steps, path, words = {}, [], "-", iter(arguments)
    for word in words:
        name, has_value, value = word.lstrip("-").partition("=")
        name = "pass-pipeline" if name == "p" else name
        if word == "-" or not word.startswith("-"):
            path = word
        elif name in FLAGS:
            flags[name] = next(words, "") if name == "pass-pipeline" and not has_value else value
        elif re.fullmatch(r"[\w.-]+", name) and compiler.has_pass(name):
            step = f"{name}{{{value}}}" if value else name
            steps.append(nest(compiler.anchors(step), step))
        else:
            raise Refused(f"Unknown command line argument '{word}'.")
    if steps and "pass-pipeline" in flags:
        raise Refused("<unknown>:0: error: '-pass-pipeline' option can't be used with individual pass options")
    flags.setdefault("pass-pipeline", nest(["builtin.module"], ",".join(steps)))
    return flags, path


def run_with_dumps(compiler, module, pipeline, flags):
    """Runs one pass at a time, since older bindings cannot print between them."""

    def dump(flag, when, name, ending=""):
        if flag in flags:
            say(f"// -----// IR Dump {when} {name}{ending} ({name}) //----- //\n{compiler.show(module).strip()}\n\n")

    for anchors, step in leaves(pipeline):
        name = step.split("{")[0]
        dump("mlir-print-ir-before-all", "Before", name)
        try:
            module = compiler.run(module, nest(anchors, step))
        except Refused:
            dump("mlir-print-ir-after-all", "After", name, " Failed")
            dump("mlir-print-ir-after-failure", "After", name, " Failed")
            raise
        dump("mlir-print-ir-after-all", "After", name)
    return module


def process(compiler, part, first_line, flags):
    pipeline = flags["pass-pipeline"]
    start = part.rfind("{-#") if "run-reproducer" in flags else -1
    own = REPRODUCER.match(part, start) if start >= 0 else None
    if own:
        part = part[:start] + part[own.end() :]
        pipeline = re.sub(r"\\([0-9A-Fa-f]{2})", lambda code: chr(int(code[1], 16)), own[1])
    module = compiler.parse(part, first_line)
    if "dump-pass-pipeline" in flags:
        say(f"Pass Manager:\n{compiler.expand(pipeline)}\n")
    if any(flag.startswith("mlir-print-ir-") for flag in flags):
        module = run_with_dumps(compiler, module, pipeline, flags)
    elif pipeline != "builtin.module()":
        module = compiler.run(module, pipeline)
    return compiler.show(module).rstrip() + "\n\n"


def answer(compiler, arguments, source):
    """The output and the status."""
    compiler.configure({})
    if "--version" in arguments:
        return version_text(), 0
    if "--help" in arguments or "--help-hidden" in arguments:
        return help_text(compiler), 0
    if "--describe" in arguments:
        return json.dumps({"package": compiler.package, "setup": compiler.setup, "libraries": libraries()}), 0
    flags, path = read_flags(compiler, arguments)
    compiler.configure(flags)
    if source is None:
        with open(0 if path == "-" else path, "rb") as file:
            source = file.read()
    text = source.decode(errors="surrogateescape")
    marker = flags.get("split-input-file") or MARKER
    outputs, line = [], 1
    for part in text.split(marker) if "split-input-file" in flags else [text]:
        try:
            # The rest of a marker's line is a comment.
            outputs.append(process(compiler, "//" + part if outputs else part, line, flags))
        except Refused as error:
            say(str(error) and str(error).rstrip() + "\n")
            outputs.append("")
        line += part.count("\n")
    return (MARKER + "\n").join(outputs), int(not all(outputs))


def main():
    # A process with threads cannot be forked, and NumPy starts some when it is imported.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    sys.dont_write_bytecode = True
    gc.disable()
    name, arguments, source = sys.argv[1], sys.argv[2:], None
    compiler = Function(name) if name.endswith(".py") else Bindings(name)
    if "--serve" in arguments:
        line, _, source = sys.stdin.buffer.read().partition(b"\n")
        arguments = json.loads(line or "[]")
    try:
        output, status = answer(compiler, arguments, source)
    except Refused as error:
        say(f"{error}\n")
        output, status = "", 1
    except MemoryError:
        say("LLVM ERROR: out of memory\n")
        os.abort()
    sys.stdout.buffer.write(output.encode(errors="replace"))
    sys.stdout.flush()
    # Taking the interpreter down costs more than most runs.
    os._exit(status)


main()
