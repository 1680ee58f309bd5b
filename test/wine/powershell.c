/*
 * Wine's PowerShell does nothing. This answers the requests that src/adapters/process/systems/powershell.ts describes,
 * and never reads the script.
 */
#include "process-table.h"

/* 0 is all of them. */
static void print_processes(DWORD only) {
  static Process table[MAX_PROCESSES];
  const char *separator = "";
  int count = list_processes(table);
  for (int index = 0; index < count; index++) {
    Process each = table[index];
    if (only != 0 && each.pid != only) continue;
    printf("%s%lu %lu %llu", separator, each.pid, each.parent, each.started_ms);
    separator = ",";
  }
}

int main(void) {
  char request[64];
  while (fgets(request, sizeof request, stdin) != NULL) {
    if (strncmp(request, "list", 4) == 0) {
      fputs("done:", stdout);
      print_processes(strtoul(request + 4, NULL, 10));
    } else if (strcmp(request, "awake\n") == 0 || strcmp(request, "sleep\n") == 0) {
      fputs("done:", stdout);
    } else {
      fputs("failed:Unknown request", stdout);
    }
    puts("");
    fflush(stdout);
  }
  return 0;
}
