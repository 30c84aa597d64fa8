// RUN: shakedown-opt %s --split-input-file --verify-diagnostics

func.func @loaded_subscript(%m: memref<4xindex>) {
  affine.for %i = 0 to 4 {
    %0 = affine.load %m[%i] : memref<4xindex>
    // expected-error @+1 {{cannot be used as a dimension id}}
    %1 = affine.load %m[%0] : memref<4xindex>
  }
  return
}

// -----

func.func @counter_as_symbol_in_subscript(%m: memref<4xf32>) {
  affine.for %i = 0 to 4 {
    // expected-error @+1 {{cannot be used as a symbol}}
    %0 = affine.load %m[symbol(%i)] : memref<4xf32>
  }
  return
}

// -----

func.func @counter_as_symbol() {
  affine.for %i = 0 to 4 {
    // expected-error @+1 {{cannot be used as a symbol}}
    affine.for %j = 0 to %i {
    }
  }
  return
}

// -----

func.func @carried_value_as_dimension(%m: memref<4xf32>, %n: index) {
  %0 = affine.for %i = 0 to 4 iter_args(%a = %n) -> index {
    // expected-error @+1 {{cannot be used as a dimension id}}
    %1 = affine.load %m[%a] : memref<4xf32>
    affine.yield %a : index
  }
  return
}

// -----

func.func @size_that_varies(%c0: index) {
  affine.for %i = 0 to 4 {
    %0 = memref.alloc(%i) : memref<?xi8>
    %1 = memref.dim %0, %c0 : memref<?xi8>
    // expected-error @+1 {{cannot be used as a symbol}}
    affine.for %j = 0 to %1 {
    }
  }
  return
}

// -----

func.func @applied_counter_as_symbol() {
  affine.for %i = 0 to 4 {
    // expected-error @+1 {{dimensional operand cannot be used as a symbol}}
    %0 = affine.apply affine_map<()[n] -> (n)>()[%i]
  }
  return
}

// -----

func.func @two_results(%n: index) {
  // expected-error @+1 {{mapping must produce one value}}
  %0 = affine.apply affine_map<(i) -> (i, i)>(%n)
  return
}

// -----

func.func @dimension_for_symbol(%n: index) {
  // expected-error @+1 {{of 1 dimensions and 0 symbols}}
  %0 = affine.min affine_map<()[n] -> (n, 3)>(%n)
  return
}

// -----

func.func @bare_minimum() {
  // expected-error @+1 {{requires 'min' prefix}}
  affine.for %i = 0 to affine_map<() -> (3, 4)>() {
  }
  return
}

// -----

func.func @wrong_yield(%x: f32, %n: index) {
  %0 = affine.for %i = 0 to 4 iter_args(%a = %x) -> f32 {
    // expected-error @+1 {{types mismatch between yield op and its parent}}
    affine.yield %n : index
  }
  return
}

// -----

func.func @no_else(%n: index) {
  // expected-error @+1 {{must have an else block}}
  %0 = affine.if affine_set<(i) : (i == 0)>(%n) -> index {
    affine.yield %n : index
  }
  return
}

// -----

func.func @float_reduction_of_integers(%k: i32) {
  // expected-error @+1 {{result type cannot match reduction}}
  %0 = affine.parallel (%i) = (0) to (4) reduce ("addf") -> i32 {
    affine.yield %k : i32
  }
  return
}

// -----

func.func @missing_bound() {
  // expected-error @+1 {{for each region argument}}
  affine.parallel (%i, %j) = (0, 0) to (4) {
  }
  return
}

// -----

func.func @few_subscripts(%m: memref<4x4xf32>) {
  // expected-error @+1 {{must equal memref rank}}
  %0 = affine.load %m[0] : memref<4x4xf32>
  return
}

// -----

func.func @zero_basis(%n: index) {
  // expected-error @+1 {{statically non-positive}}
  %0:2 = affine.delinearize_index %n into (3, 0) : index, index
  return
}

// -----

func.func @short_basis(%n: index) {
  // expected-error @+1 {{needs a basis element for each index}}
  %0 = affine.linearize_index [%n, %n, %n] by (3) : index
  return
}
