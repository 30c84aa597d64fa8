// RUN: shakedown-opt %s --loop-invariant-subset-hoisting --split-input-file | FileCheck %s

// CHECK-LABEL: @one_pair
// CHECK-NEXT: %[[FIRST:.*]] = tensor.extract_slice %arg0[2]
// CHECK-NEXT: %[[LOOP:.*]]:2 = scf.for {{.*}} iter_args(%[[WHOLE:.*]] = %arg0, %[[PART:.*]] = %[[FIRST]])
// CHECK-NEXT: %[[NEW:.*]] = arith.addf %[[PART]], %[[PART]]
// CHECK-NEXT: scf.yield %[[WHOLE]], %[[NEW]]
// CHECK-NEXT: }
// CHECK-NEXT: %[[RESULT:.*]] = tensor.insert_slice %[[LOOP]]#1 into %[[LOOP]]#0[2]
// CHECK-NEXT: return %[[RESULT]]
func.func @one_pair(%init: tensor<16xf32>, %from: index, %to: index, %step: index) -> tensor<16xf32> {
  %result = scf.for %i = %from to %to step %step iter_args(%t = %init) -> tensor<16xf32> {
    %part = tensor.extract_slice %t[2] [4] [1] : tensor<16xf32> to tensor<4xf32>
    %new = arith.addf %part, %part : tensor<4xf32>
    %next = tensor.insert_slice %new into %t[2] [4] [1] : tensor<4xf32> into tensor<16xf32>
    scf.yield %next : tensor<16xf32>
  }
  return %result : tensor<16xf32>
}

// -----

// CHECK-LABEL: @offset_from_outside
// CHECK-NEXT: tensor.extract_slice
// CHECK-NEXT: scf.for
func.func @offset_from_outside(%init: tensor<16xf32>, %from: index, %to: index, %step: index) -> tensor<16xf32> {
  %result = scf.for %i = %from to %to step %step iter_args(%t = %init) -> tensor<16xf32> {
    %part = tensor.extract_slice %t[%from] [4] [1] : tensor<16xf32> to tensor<4xf32>
    %new = arith.addf %part, %part : tensor<4xf32>
    %next = tensor.insert_slice %new into %t[%from] [4] [1] : tensor<4xf32> into tensor<16xf32>
    scf.yield %next : tensor<16xf32>
  }
  return %result : tensor<16xf32>
}

// -----

// CHECK-LABEL: @constant_and_number
// CHECK: tensor.extract_slice
// CHECK-NEXT: scf.for
func.func @constant_and_number(%init: tensor<16xf32>, %from: index, %to: index, %step: index) -> tensor<16xf32> {
  %two = arith.constant 2 : index
  %result = scf.for %i = %from to %to step %step iter_args(%t = %init) -> tensor<16xf32> {
    %part = tensor.extract_slice %t[%two] [4] [1] : tensor<16xf32> to tensor<4xf32>
    %new = arith.addf %part, %part : tensor<4xf32>
    %next = tensor.insert_slice %new into %t[2] [4] [1] : tensor<4xf32> into tensor<16xf32>
    scf.yield %next : tensor<16xf32>
  }
  return %result : tensor<16xf32>
}

// -----

// CHECK-LABEL: @disjoint_pairs
// CHECK-NEXT: tensor.extract_slice
// CHECK-NEXT: tensor.extract_slice
// CHECK-NEXT: scf.for
// CHECK-NEXT: arith.addf
// CHECK-NEXT: scf.yield
func.func @disjoint_pairs(%init: tensor<16xf32>, %from: index, %to: index, %step: index) -> tensor<16xf32> {
  %result = scf.for %i = %from to %to step %step iter_args(%t = %init) -> tensor<16xf32> {
    %a = tensor.extract_slice %t[0] [4] [1] : tensor<16xf32> to tensor<4xf32>
    %b = tensor.extract_slice %t[4] [4] [1] : tensor<16xf32> to tensor<4xf32>
    %sum = arith.addf %a, %b : tensor<4xf32>
    %half = tensor.insert_slice %sum into %t[0] [4] [1] : tensor<4xf32> into tensor<16xf32>
    %next = tensor.insert_slice %a into %half[4] [4] [1] : tensor<4xf32> into tensor<16xf32>
    scf.yield %next : tensor<16xf32>
  }
  return %result : tensor<16xf32>
}

// -----

// CHECK-LABEL: @disjoint_by_a_constant
// CHECK-NEXT: affine.apply
// CHECK-NEXT: tensor.extract_slice
// CHECK-NEXT: tensor.extract_slice
// CHECK-NEXT: scf.for
func.func @disjoint_by_a_constant(%init: tensor<16xf32>, %from: index, %to: index, %step: index) -> tensor<16xf32> {
  %later = affine.apply affine_map<(at) -> (at + 4)>(%from)
  %result = scf.for %i = %from to %to step %step iter_args(%t = %init) -> tensor<16xf32> {
    %a = tensor.extract_slice %t[%from] [4] [1] : tensor<16xf32> to tensor<4xf32>
    %b = tensor.extract_slice %t[%later] [4] [1] : tensor<16xf32> to tensor<4xf32>
    %sum = arith.addf %a, %b : tensor<4xf32>
    %half = tensor.insert_slice %sum into %t[%from] [4] [1] : tensor<4xf32> into tensor<16xf32>
    %next = tensor.insert_slice %a into %half[%later] [4] [1] : tensor<4xf32> into tensor<16xf32>
    scf.yield %next : tensor<16xf32>
  }
  return %result : tensor<16xf32>
}

// -----

// CHECK-LABEL: @overlapping_pairs
// CHECK-NEXT: scf.for
func.func @overlapping_pairs(%init: tensor<16xf32>, %from: index, %to: index, %step: index) -> tensor<16xf32> {
  %result = scf.for %i = %from to %to step %step iter_args(%t = %init) -> tensor<16xf32> {
    %a = tensor.extract_slice %t[0] [4] [1] : tensor<16xf32> to tensor<4xf32>
    %b = tensor.extract_slice %t[3] [4] [1] : tensor<16xf32> to tensor<4xf32>
    %sum = arith.addf %a, %b : tensor<4xf32>
    %half = tensor.insert_slice %sum into %t[0] [4] [1] : tensor<4xf32> into tensor<16xf32>
    %next = tensor.insert_slice %a into %half[3] [4] [1] : tensor<4xf32> into tensor<16xf32>
    scf.yield %next : tensor<16xf32>
  }
  return %result : tensor<16xf32>
}

// -----

// CHECK-LABEL: @perhaps_overlapping
// CHECK-NEXT: scf.for
func.func @perhaps_overlapping(%init: tensor<16xf32>, %from: index, %to: index, %step: index) -> tensor<16xf32> {
  %result = scf.for %i = %from to %to step %step iter_args(%t = %init) -> tensor<16xf32> {
    %a = tensor.extract_slice %t[%from] [4] [1] : tensor<16xf32> to tensor<4xf32>
    %b = tensor.extract_slice %t[%to] [4] [1] : tensor<16xf32> to tensor<4xf32>
    %sum = arith.addf %a, %b : tensor<4xf32>
    %half = tensor.insert_slice %sum into %t[%from] [4] [1] : tensor<4xf32> into tensor<16xf32>
    %next = tensor.insert_slice %a into %half[%to] [4] [1] : tensor<4xf32> into tensor<16xf32>
    scf.yield %next : tensor<16xf32>
  }
  return %result : tensor<16xf32>
}

// -----

// CHECK-LABEL: @offset_varies
// CHECK-NEXT: scf.for
func.func @offset_varies(%init: tensor<16xf32>, %from: index, %to: index, %step: index) -> tensor<16xf32> {
  %result = scf.for %i = %from to %to step %step iter_args(%t = %init) -> tensor<16xf32> {
    %part = tensor.extract_slice %t[%i] [4] [1] : tensor<16xf32> to tensor<4xf32>
    %new = arith.addf %part, %part : tensor<4xf32>
    %next = tensor.insert_slice %new into %t[%i] [4] [1] : tensor<4xf32> into tensor<16xf32>
    scf.yield %next : tensor<16xf32>
  }
  return %result : tensor<16xf32>
}

// -----

// CHECK-LABEL: @moves_the_part
// CHECK-NEXT: scf.for
func.func @moves_the_part(%init: tensor<16xf32>, %from: index, %to: index, %step: index) -> tensor<16xf32> {
  %result = scf.for %i = %from to %to step %step iter_args(%t = %init) -> tensor<16xf32> {
    %part = tensor.extract_slice %t[0] [4] [1] : tensor<16xf32> to tensor<4xf32>
    %next = tensor.insert_slice %part into %t[8] [4] [1] : tensor<4xf32> into tensor<16xf32>
    scf.yield %next : tensor<16xf32>
  }
  return %result : tensor<16xf32>
}

// -----

// CHECK-LABEL: @whole_is_read
// CHECK-NEXT: scf.for
func.func @whole_is_read(%init: tensor<16xf32>, %from: index, %to: index, %step: index) -> tensor<16xf32> {
  %result = scf.for %i = %from to %to step %step iter_args(%t = %init) -> tensor<16xf32> {
    %part = tensor.extract_slice %t[0] [4] [1] : tensor<16xf32> to tensor<4xf32>
    %x = tensor.extract %t[%i] : tensor<16xf32>
    %new = tensor.insert %x into %part[%i] : tensor<4xf32>
    %next = tensor.insert_slice %new into %t[0] [4] [1] : tensor<4xf32> into tensor<16xf32>
    scf.yield %next : tensor<16xf32>
  }
  return %result : tensor<16xf32>
}

// -----

// CHECK-LABEL: @update_is_dropped
// CHECK-NEXT: scf.for
func.func @update_is_dropped(%init: tensor<16xf32>, %from: index, %to: index, %step: index) -> tensor<16xf32> {
  %result = scf.for %i = %from to %to step %step iter_args(%t = %init) -> tensor<16xf32> {
    %part = tensor.extract_slice %t[0] [4] [1] : tensor<16xf32> to tensor<4xf32>
    %new = arith.addf %part, %part : tensor<4xf32>
    %next = tensor.insert_slice %new into %t[0] [4] [1] : tensor<4xf32> into tensor<16xf32>
    scf.yield %init : tensor<16xf32>
  }
  return %result : tensor<16xf32>
}

// -----

// CHECK-LABEL: @other_part_only_read
// CHECK-NEXT: tensor.extract_slice %arg0[0]
// CHECK-NEXT: scf.for
// CHECK-NEXT: tensor.extract_slice %{{.*}}[8]
func.func @other_part_only_read(%init: tensor<16xf32>, %from: index, %to: index, %step: index) -> tensor<16xf32> {
  %result = scf.for %i = %from to %to step %step iter_args(%t = %init) -> tensor<16xf32> {
    %a = tensor.extract_slice %t[0] [4] [1] : tensor<16xf32> to tensor<4xf32>
    %b = tensor.extract_slice %t[8] [4] [1] : tensor<16xf32> to tensor<4xf32>
    %sum = arith.addf %a, %b : tensor<4xf32>
    %next = tensor.insert_slice %sum into %t[0] [4] [1] : tensor<4xf32> into tensor<16xf32>
    scf.yield %next : tensor<16xf32>
  }
  return %result : tensor<16xf32>
}

// -----

// CHECK-LABEL: @copy_overwrites_all
// CHECK-NEXT: scf.for
func.func @copy_overwrites_all(%init: tensor<16xf32>, %from: index, %to: index, %step: index) -> tensor<16xf32> {
  %result = scf.for %i = %from to %to step %step iter_args(%t = %init) -> tensor<16xf32> {
    %part = tensor.extract_slice %t[0] [4] [1] : tensor<16xf32> to tensor<4xf32>
    %new = arith.addf %part, %part : tensor<4xf32>
    %next = tensor.insert_slice %new into %t[0] [4] [1] : tensor<4xf32> into tensor<16xf32>
    %copy = linalg.copy ins(%init : tensor<16xf32>) outs(%next : tensor<16xf32>) -> tensor<16xf32>
    scf.yield %copy : tensor<16xf32>
  }
  return %result : tensor<16xf32>
}

// -----

// CHECK-LABEL: @out_of_two_loops
// CHECK-NEXT: tensor.extract_slice
// CHECK-NEXT: scf.for
// CHECK-NEXT: scf.for
// CHECK-NEXT: arith.addf
func.func @out_of_two_loops(%init: tensor<16xf32>, %from: index, %to: index, %step: index) -> tensor<16xf32> {
  %result = scf.for %i = %from to %to step %step iter_args(%t = %init) -> tensor<16xf32> {
    %inner = scf.for %j = %from to %to step %step iter_args(%u = %t) -> tensor<16xf32> {
      %part = tensor.extract_slice %u[0] [4] [1] : tensor<16xf32> to tensor<4xf32>
      %new = arith.addf %part, %part : tensor<4xf32>
      %next = tensor.insert_slice %new into %u[0] [4] [1] : tensor<4xf32> into tensor<16xf32>
      scf.yield %next : tensor<16xf32>
    }
    scf.yield %inner : tensor<16xf32>
  }
  return %result : tensor<16xf32>
}

// -----

// CHECK-LABEL: @out_of_the_inner_loop
// CHECK-NEXT: scf.for
// CHECK-NEXT: tensor.extract_slice
// CHECK-NEXT: scf.for
func.func @out_of_the_inner_loop(%init: tensor<16xf32>, %from: index, %to: index, %step: index) -> tensor<16xf32> {
  %result = scf.for %i = %from to %to step %step iter_args(%t = %init) -> tensor<16xf32> {
    %inner = scf.for %j = %from to %to step %step iter_args(%u = %t) -> tensor<16xf32> {
      %part = tensor.extract_slice %u[%i] [4] [1] : tensor<16xf32> to tensor<4xf32>
      %new = arith.addf %part, %part : tensor<4xf32>
      %next = tensor.insert_slice %new into %u[%i] [4] [1] : tensor<4xf32> into tensor<16xf32>
      scf.yield %next : tensor<16xf32>
    }
    scf.yield %inner : tensor<16xf32>
  }
  return %result : tensor<16xf32>
}

// -----

// CHECK-LABEL: @inner_loop_may_touch_it
// CHECK-NEXT: scf.for
func.func @inner_loop_may_touch_it(%init: tensor<16xf32>, %from: index, %to: index, %step: index) -> tensor<16xf32> {
  %result = scf.for %i = %from to %to step %step iter_args(%t = %init) -> tensor<16xf32> {
    %part = tensor.extract_slice %t[0] [4] [1] : tensor<16xf32> to tensor<4xf32>
    %new = arith.addf %part, %part : tensor<4xf32>
    %next = tensor.insert_slice %new into %t[0] [4] [1] : tensor<4xf32> into tensor<16xf32>
    %inner = scf.for %j = %from to %to step %step iter_args(%u = %next) -> tensor<16xf32> {
      %moved = tensor.insert_slice %new into %u[%j] [4] [1] : tensor<4xf32> into tensor<16xf32>
      scf.yield %moved : tensor<16xf32>
    }
    scf.yield %inner : tensor<16xf32>
  }
  return %result : tensor<16xf32>
}

// -----

// CHECK-LABEL: @part_of_a_part
// CHECK-NEXT: tensor.extract_slice
// CHECK-NEXT: tensor.extract_slice
// CHECK-NEXT: scf.for
// CHECK-NEXT: arith.addf
func.func @part_of_a_part(%init: tensor<16xf32>, %from: index, %to: index, %step: index) -> tensor<16xf32> {
  %result = scf.for %i = %from to %to step %step iter_args(%t = %init) -> tensor<16xf32> {
    %part = tensor.extract_slice %t[4] [4] [1] : tensor<16xf32> to tensor<4xf32>
    %small = tensor.extract_slice %part[1] [2] [1] : tensor<4xf32> to tensor<2xf32>
    %new = arith.addf %small, %small : tensor<2xf32>
    %changed = tensor.insert_slice %new into %part[1] [2] [1] : tensor<2xf32> into tensor<4xf32>
    %next = tensor.insert_slice %changed into %t[4] [4] [1] : tensor<4xf32> into tensor<16xf32>
    scf.yield %next : tensor<16xf32>
  }
  return %result : tensor<16xf32>
}

// -----

// CHECK-LABEL: @affine_loop
// CHECK-NEXT: tensor.extract_slice
// CHECK-NEXT: affine.for
func.func @affine_loop(%init: tensor<16xf32>, %from: index, %to: index, %step: index) -> tensor<16xf32> {
  %result = affine.for %i = 0 to %to iter_args(%t = %init) -> tensor<16xf32> {
    %part = tensor.extract_slice %t[0] [4] [1] : tensor<16xf32> to tensor<4xf32>
    %new = arith.addf %part, %part : tensor<4xf32>
    %next = tensor.insert_slice %new into %t[0] [4] [1] : tensor<4xf32> into tensor<16xf32>
    affine.yield %next : tensor<16xf32>
  }
  return %result : tensor<16xf32>
}

// -----

// CHECK-LABEL: @transfers
// CHECK-NEXT: vector.transfer_read
// CHECK-NEXT: scf.for
// CHECK-NEXT: arith.addf
// CHECK: vector.transfer_write
func.func @transfers(%init: tensor<16xf32>, %from: index, %to: index, %step: index, %pad: f32) -> tensor<16xf32> {
  %result = scf.for %i = %from to %to step %step iter_args(%t = %init) -> tensor<16xf32> {
    %part = vector.transfer_read %t[%from], %pad {in_bounds = [true]} : tensor<16xf32>, vector<4xf32>
    %new = arith.addf %part, %part : vector<4xf32>
    %next = vector.transfer_write %new, %t[%from] {in_bounds = [true]} : vector<4xf32>, tensor<16xf32>
    scf.yield %next : tensor<16xf32>
  }
  return %result : tensor<16xf32>
}

// -----

// The lanes that are masked off hold the padding again in each iteration.
// CHECK-LABEL: @masked_transfers
// CHECK-NEXT: scf.for
func.func @masked_transfers(%init: tensor<16xf32>, %from: index, %to: index, %step: index, %pad: f32, %mask: vector<4xi1>) -> tensor<16xf32> {
  %result = scf.for %i = %from to %to step %step iter_args(%t = %init) -> tensor<16xf32> {
    %part = vector.transfer_read %t[%from], %pad, %mask {in_bounds = [true]} : tensor<16xf32>, vector<4xf32>
    %new = arith.addf %part, %part : vector<4xf32>
    %next = vector.transfer_write %new, %t[%from], %mask {in_bounds = [true]} : vector<4xf32>, tensor<16xf32>
    scf.yield %next : tensor<16xf32>
  }
  return %result : tensor<16xf32>
}

// -----

// The extraction sees what this iteration inserted, not what the last one did.
// CHECK-LABEL: @read_after_write
// CHECK-NEXT: scf.for
func.func @read_after_write(%init: tensor<16xf32>, %from: index, %to: index, %step: index, %new: tensor<4xf32>) -> tensor<16xf32> {
  %result = scf.for %i = %from to %to step %step iter_args(%t = %init) -> tensor<16xf32> {
    %next = tensor.insert_slice %new into %t[0] [4] [1] : tensor<4xf32> into tensor<16xf32>
    %part = tensor.extract_slice %next[0] [4] [1] : tensor<16xf32> to tensor<4xf32>
    func.call @observe(%part) : (tensor<4xf32>) -> ()
    scf.yield %next : tensor<16xf32>
  }
  return %result : tensor<16xf32>
}
func.func private @observe(tensor<4xf32>)
