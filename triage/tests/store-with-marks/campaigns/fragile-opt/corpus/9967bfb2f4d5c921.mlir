"builtin.module"() ({
  "func.func"() <{function_type = (vector<4xindex>) -> vector<4xindex>, sym_name = "sum"}> ({
  ^bb0(%arg0: vector<4xindex>):
    %0 = "arith.addi"(%arg0, %arg0) : (vector<4xindex>, vector<4xindex>) -> vector<4xindex>
    "func.return"(%0) : (vector<4xindex>) -> ()
  }) : () -> ()
}) : () -> ()
