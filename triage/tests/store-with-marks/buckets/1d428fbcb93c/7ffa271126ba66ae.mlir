// RUN: moody-opt %s --unchecked
func.func private @f()
