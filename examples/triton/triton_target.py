"""Triton as a target: shakedown fuzz --python triton_target.py --seeds triton/test/Triton"""

import tempfile

from triton._C.libtriton import ir
from triton._C.libtriton.passes import common, ttir

PASSES = {
    name[4:].replace("_", "-"): getattr(group, name)
    for group in (common, ttir)
    for name in dir(group)
    if name.startswith("add_") and name != "add_convert_to_ttgpuir"
}
DIALECTS = ["arith", "builtin", "cf", "math", "scf", "tt", "ub"]
context = ir.context()
ir.load_dialects(context)


def run(source, passes, generic):
    with tempfile.NamedTemporaryFile("w") as file:
        print(source, file=file, flush=True)
        module = ir.parse_mlir_module(file.name, context)
    manager = ir.pass_manager(context)
    for name in passes:
        PASSES[name](manager)
    manager.run(module, "")
    if generic:
        # Triton has no switch for it, but MLIR prints a module that does not verify in generic form.
        module.set_attr("unverifiable", ir.builder(context).get_unit_attr())
    return module.str_nodebug().replace(", unverifiable", "").replace(" {unverifiable}", "")
