// A stand-in for an opt tool that prints its input. With `--dangle` it reads an op that it has erased.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct Op {
  long links[4];
  int *kind;
};

static char input[1 << 16];
static int kind;

__attribute__((noinline)) void erase_op(struct Op *op) {
  free(op);
}

__attribute__((noinline)) void tidy(void) {
  free(malloc(200));
}

__attribute__((noinline)) int kind_of(struct Op *op) {
  return *op->kind;
}

int main(int count, char **args) {
  FILE *file = stdin;
  int dangles = 0;
  for (int i = 1; i < count; i++) {
    if (!strcmp(args[i], "--version"))
      return puts("LLVM version 1.0\n  Optimized build.") < 0;
    if (!strncmp(args[i], "--help", 6))
      return puts("    Passes:\n      --dangle - Dangle") < 0;
    dangles |= !strcmp(args[i], "--dangle");
    if (args[i][0] != '-')
      file = fopen(args[i], "r");
  }
  fread(input, 1, sizeof input - 1, file);
  struct Op *op = malloc(sizeof *op);
  op->kind = &kind;
  tidy();
  if (dangles)
    erase_op(op);
  tidy();
  fputs(input, stdout);
  return kind_of(op);
}
