// RUN: shakedown-opt %s --linalg-fuse-elementwise-ops | FileCheck %s

#same = affine_map<(i, j) -> (i, j)>
#swap = affine_map<(i, j) -> (j, i)>
#row = affine_map<(i, j) -> (i)>
#line = affine_map<(i) -> (i)>
#plain = {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
#turned = {indexing_maps = [#swap, #same], iterator_types = ["parallel", "parallel"]}
#spread = {indexing_maps = [#row, #same], iterator_types = ["parallel", "parallel"]}
#summed = {indexing_maps = [#same, #row], iterator_types = ["parallel", "reduction"]}
#binary = {indexing_maps = [#same, #same, #same], iterator_types = ["parallel", "parallel"]}
#alone = {indexing_maps = [#line], iterator_types = ["parallel"]}
!square = tensor<3x3xindex>
!line = tensor<3xindex>

// The producer's first index is the consumer's second.
// CHECK-LABEL: @through_a_transpose
// CHECK-NEXT: tensor.empty
// CHECK-NEXT: linalg.generic {{.*}} ins(%arg0 :
// CHECK-NEXT: ^bb0(%[[X:.*]]: index, %{{.*}}: index)
// CHECK-NEXT: %[[AT:.*]] = linalg.index 1
// CHECK-NEXT: %[[SUM:.*]] = arith.addi %[[X]], %[[AT]]
// CHECK-NEXT: arith.muli %[[SUM]], %[[SUM]]
// CHECK-NOT: linalg.generic
func.func @through_a_transpose(%a: !square) -> !square {
  %first = linalg.generic #plain ins(%a : !square) outs(%a : !square) {
  ^bb0(%x: index, %old: index):
    %at = linalg.index 0 : index
    %sum = arith.addi %x, %at : index
    linalg.yield %sum : index
  } -> !square
  %second = linalg.generic #turned ins(%first : !square) outs(%a : !square) {
  ^bb0(%x: index, %old: index):
    %product = arith.muli %x, %x : index
    linalg.yield %product : index
  } -> !square
  return %second : !square
}

// The producer's output becomes an input, or the broadcast would square each element three times.
// CHECK-LABEL: @updating_producer_is_broadcast
// CHECK: linalg.generic {{.*}} ins(%arg0 : !line) outs(%{{.*}} : !square)
// CHECK-NOT: linalg.generic
func.func @updating_producer_is_broadcast(%line: !line, %out: !square) -> !square {
  %first = linalg.generic #alone outs(%line : !line) {
  ^bb0(%old: index):
    %product = arith.muli %old, %old : index
    linalg.yield %product : index
  } -> !line
  %second = linalg.generic #spread ins(%first : !line) outs(%out : !square) {
  ^bb0(%x: index, %old: index):
    linalg.yield %x : index
  } -> !square
  return %second : !square
}

// CHECK-LABEL: @producer_has_effects
// CHECK: linalg.generic
// CHECK: linalg.generic
func.func @producer_has_effects(%line: !line, %out: !square) -> !square {
  %first = linalg.generic #alone outs(%line : !line) {
  ^bb0(%old: index):
    vector.print %old : index
    linalg.yield %old : index
  } -> !line
  %second = linalg.generic #spread ins(%first : !line) outs(%out : !square) {
  ^bb0(%x: index, %old: index):
    linalg.yield %x : index
  } -> !square
  return %second : !square
}

// CHECK-LABEL: @producer_reduces
// CHECK: linalg.generic
// CHECK: linalg.generic
func.func @producer_reduces(%a: !square, %line: !line) -> !square {
  %first = linalg.generic #summed ins(%a : !square) outs(%line : !line) {
  ^bb0(%x: index, %sum: index):
    %next = arith.addi %sum, %x : index
    linalg.yield %next : index
  } -> !line
  %second = linalg.generic #spread ins(%first : !line) outs(%a : !square) {
  ^bb0(%x: index, %old: index):
    linalg.yield %x : index
  } -> !square
  return %second : !square
}

// CHECK-LABEL: @splat_and_fill
// CHECK-NEXT: %[[SEVEN:.*]] = arith.constant 7 : index
// CHECK-NOT: linalg.fill
// CHECK: arith.subi %[[SEVEN]], %arg1
func.func @splat_and_fill(%a: !square, %filling: index) -> !square {
  %sevens = arith.constant dense<7> : !square
  %filled = linalg.fill ins(%filling : index) outs(%a : !square) -> !square
  %result = linalg.generic #binary ins(%sevens, %filled : !square, !square) outs(%a : !square) {
  ^bb0(%x: index, %y: index, %old: index):
    %difference = arith.subi %x, %y : index
    linalg.yield %difference : index
  } -> !square
  return %result : !square
}

// CHECK-LABEL: @splat_gives_a_loop_its_size
// CHECK: ins(%{{.*}} : !square)
func.func @splat_gives_a_loop_its_size(%line: !line) -> !line {
  %sevens = arith.constant dense<7> : !square
  %result = linalg.generic #summed ins(%sevens : !square) outs(%line : !line) {
  ^bb0(%x: index, %sum: index):
    %next = arith.addi %sum, %x : index
    linalg.yield %next : index
  } -> !line
  return %result : !line
}

// CHECK-LABEL: @repeated_input
// CHECK: ins(%arg0 : !square)
// CHECK: arith.muli %[[X:.*]], %[[X]]
func.func @repeated_input(%a: !square) -> !square {
  %result = linalg.generic #binary ins(%a, %a : !square, !square) outs(%a : !square) {
  ^bb0(%x: index, %y: index, %old: index):
    %product = arith.muli %x, %y : index
    linalg.yield %product : index
  } -> !square
  return %result : !square
}

// CHECK-LABEL: @constant_transpose
// CHECK-NEXT: dense<{{...}}1, 7], [2, 8], [3, 9]], {{..}}4, 10], [5, 11], [6, 12]]]> : tensor<2x3x2xi8>
// CHECK-NEXT: return
func.func @constant_transpose(%out: tensor<2x3x2xi8>) -> tensor<2x3x2xi8> {
  %cube = arith.constant dense<[[[1, 2, 3], [4, 5, 6]], [[7, 8, 9], [10, 11, 12]]]> : tensor<2x2x3xi8>
  %turned = linalg.transpose ins(%cube : tensor<2x2x3xi8>) outs(%out : tensor<2x3x2xi8>) permutation = [1, 2, 0]
  return %turned : tensor<2x3x2xi8>
}

// CHECK-LABEL: @through_a_reshape
// CHECK-NOT: tensor.collapse_shape
// CHECK: linalg.generic {{.*}} ins(%arg0 : !square)
// CHECK: affine.apply
// CHECK: tensor.collapse_shape
func.func @through_a_reshape(%a: !square, %out: tensor<9xindex>) -> tensor<9xindex> {
  %flat = tensor.collapse_shape %a [[0, 1]] : !square into tensor<9xindex>
  %result = linalg.generic {indexing_maps = [#line, #line], iterator_types = ["parallel"]}
      ins(%flat : tensor<9xindex>) outs(%out : tensor<9xindex>) {
  ^bb0(%x: index, %old: index):
    %at = linalg.index 0 : index
    %sum = arith.addi %x, %at : index
    linalg.yield %sum : index
  } -> tensor<9xindex>
  return %result : tensor<9xindex>
}

// Fused, the loop would have both 2 and 3 as its size, which the verifier refuses.
// CHECK-LABEL: @sizes_disagree
// CHECK: linalg.generic
// CHECK: linalg.generic
func.func @sizes_disagree(%a: tensor<2xindex>, %vague: tensor<?xindex>, %out: !line) -> !line {
  %first = linalg.generic {indexing_maps = [#line, #line], iterator_types = ["parallel"]}
      ins(%a : tensor<2xindex>) outs(%vague : tensor<?xindex>) {
  ^bb0(%x: index, %old: index):
    %product = arith.muli %x, %x : index
    linalg.yield %product : index
  } -> tensor<?xindex>
  %second = linalg.generic {indexing_maps = [#line, #line], iterator_types = ["parallel"]}
      ins(%first : tensor<?xindex>) outs(%out : !line) {
  ^bb0(%x: index, %old: index):
    %sum = arith.addi %x, %old : index
    linalg.yield %sum : index
  } -> !line
  return %second : !line
}
