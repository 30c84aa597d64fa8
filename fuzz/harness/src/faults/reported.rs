//! The five defects that were reported against MLIR. Each takes unchecked the step that the real pass checks.

use shakedown_ir::{Module, Op, OpId, Result, SymbolRef};
use shakedown_passes::{Pass, PassContext};

use super::{announce, ops_named};

/// What C++ does with a failed `cast` or a null pointer.
#[track_caller]
fn assume<T>(pass: &Pass, value: Option<T>, assumption: &str) -> T {
    let Some(value) = value else {
        announce(pass);
        panic!("assumed that {assumption}");
    };
    value
}

/// llvm-project issue 149318. Outlining an inner launch leaves a nested reference in the outer one.
pub(super) fn nested_symbol(pass: &Pass, module: &mut Module, root: OpId, context: &PassContext<'_>) -> Result<()> {
    for launch in ops_named(module, root, "gpu.launch")? {
        let launch = module.op(launch)?;
        let inner = launch.walk().skip(1).filter(|op| op.name() == "gpu.launch");
        let outlined = inner.map(|_| SymbolRef { root: "kernels".into(), nested: vec!["kernel".into()] });
        for symbol in outlined.chain(launch.symbol_uses()) {
            assume(pass, symbol.as_flat(), "a symbol reference is flat");
        }
    }
    pass.run(module, root, context)
}

/// llvm-project issue 128324. [`super::registry`] lets the pass be scheduled on any op.
pub(super) fn unnamed_module(pass: &Pass, module: &mut Module, root: OpId, context: &PassContext<'_>) -> Result<()> {
    assume(pass, module.op(root)?.symbol_name(), "the op is a symbol");
    pass.run(module, root, context)
}

/// llvm-project issue 58411: the fold of a transposed constant looks at the input's shape.
pub(super) fn scalar_constant(pass: &Pass, module: &mut Module, root: OpId, context: &PassContext<'_>) -> Result<()> {
    for generic in ops_named(module, root, "linalg.generic")? {
        if let [input] = module.op(generic)?.group("inputs")?[..]
            && input.constant().is_some()
        {
            assume(pass, input.ty().as_shaped(), "a constant input has a shape");
        }
    }
    pass.run(module, root, context)
}

/// llvm-project issue 129416: following a carried value through an op that writes into it.
pub(super) fn missing_result(pass: &Pass, module: &mut Module, root: OpId, context: &PassContext<'_>) -> Result<()> {
    for each in ops_named(module, root, "scf.for")? {
        for carried in module.op(each)?.body(0)?.arguments().skip(1) {
            let writes = carried.users().flat_map(|user| Op::destinations(user).into_iter().flatten());
            for write in writes.filter(|write| write.value.id() == carried.id()) {
                assume(pass, write.tied_result, "a destination has a tied result");
            }
        }
    }
    pass.run(module, root, context)
}

/// llvm-project issue 205063: the arguments are looked up in the entry block.
pub(super) fn missing_body(pass: &Pass, module: &mut Module, root: OpId, context: &PassContext<'_>) -> Result<()> {
    for function in module.op(root)?.walk().filter_map(Op::as_function) {
        assume(pass, function.entry(), "a function has a body");
    }
    pass.run(module, root, context)
}
