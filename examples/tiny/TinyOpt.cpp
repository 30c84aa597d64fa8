// The compiler of docs/tutorial.md: one op, one optimization and one lowering. It has a bug on purpose.

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/Passes.h"

#include "TinyDialect.h.inc"
#include "TinyDialect.cpp.inc"
#define GET_OP_CLASSES
#include "TinyOps.h.inc"
#define GET_OP_CLASSES
#include "TinyOps.cpp.inc"

using namespace mlir;

namespace tiny {

void TinyDialect::initialize() { addOperations<RotateOp>(); }

struct MergeRotations : OpRewritePattern<RotateOp> {
  using OpRewritePattern::OpRewritePattern;

  LogicalResult matchAndRewrite(RotateOp op, PatternRewriter &rewriter) const override {
    auto inner = op.getInput().getDefiningOp<RotateOp>();
    if (!inner)
      return failure();
    unsigned amount = (inner.getAmount() + op.getAmount()) % 32;
    rewriter.replaceOpWithNewOp<RotateOp>(op, inner.getInput(), amount);
    return success();
  }
};

struct RotateToShifts : OpRewritePattern<RotateOp> {
  using OpRewritePattern::OpRewritePattern;

  LogicalResult matchAndRewrite(RotateOp op, PatternRewriter &rewriter) const override {
    unsigned width = op.getType().getIntOrFloatBitWidth(), amount = op.getAmount() % width;
    auto constant = [&](unsigned value) { return arith::ConstantIntOp::create(rewriter, op.getLoc(), value, width); };
    Value high = arith::ShLIOp::create(rewriter, op.getLoc(), op.getInput(), constant(amount));
    Value low = arith::ShRUIOp::create(rewriter, op.getLoc(), op.getInput(), constant((width - amount) % width));
    rewriter.replaceOpWithNewOp<arith::OrIOp>(op, high, low);
    return success();
  }
};

template <typename Pattern> LogicalResult apply(Operation *root) {
  RewritePatternSet patterns(root->getContext());
  patterns.add<Pattern>(root->getContext());
  return applyPatternsGreedily(root, std::move(patterns));
}

struct SimplifyPass : PassWrapper<SimplifyPass, OperationPass<>> {
  StringRef getArgument() const override { return "tiny-simplify"; }
  StringRef getDescription() const override { return "Merge rotations"; }
  void runOnOperation() override {
    if (failed(apply<MergeRotations>(getOperation())))
      signalPassFailure();
  }
};

struct ToArithPass : PassWrapper<ToArithPass, OperationPass<>> {
  StringRef getArgument() const override { return "convert-tiny-to-arith"; }
  StringRef getDescription() const override { return "Lower rotations to shifts"; }
  void getDependentDialects(DialectRegistry &registry) const override { registry.insert<arith::ArithDialect>(); }
  void runOnOperation() override {
    if (failed(apply<RotateToShifts>(getOperation())))
      signalPassFailure();
  }
};

} // namespace tiny

int main(int argc, char **argv) {
  DialectRegistry registry;
  registry.insert<tiny::TinyDialect, arith::ArithDialect, func::FuncDialect>();
  registerTransformsPasses();
  PassRegistration<tiny::SimplifyPass>();
  PassRegistration<tiny::ToArithPass>();
  return asMainReturnCode(MlirOptMain(argc, argv, "A tiny compiler\n", registry));
}
