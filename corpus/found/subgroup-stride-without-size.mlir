// Custom syntax has no place for a stride alone, so printing lost it.
// RUN: shakedown-opt %s --verify-diagnostics
%value = arith.constant 0 : i32
// expected-error@+1 {{has a cluster stride but no cluster size}}
%sum = "gpu.subgroup_reduce"(%value) <{cluster_stride = 4 : i32, op = #gpu<all_reduce_op add>}> : (i32) -> i32
