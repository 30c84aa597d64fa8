// With nothing after its name, the op took the next result for its operand.
// RUN: shakedown-opt %s --verify-roundtrip | FileCheck %s
// CHECK: vector.print punctuation <newline>
"vector.print"() : () -> ()
%next = arith.constant 0 : i32
