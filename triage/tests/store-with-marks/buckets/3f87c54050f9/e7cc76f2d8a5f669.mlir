// RUN: moody-opt %s --assert
func.func private @f()
