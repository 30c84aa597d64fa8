// RUN: moody-opt %s --segfault
func.func private @f()
