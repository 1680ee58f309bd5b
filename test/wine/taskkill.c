/* Wine's taskkill has no /T. This one takes /PID, /T and /F. */
#include "process-table.h"

static Process table[MAX_PROCESSES];
static int count;

static void end_process(int index, BOOL with_descendants) {
  Process process = table[index];
  HANDLE handle = OpenProcess(PROCESS_TERMINATE, FALSE, process.pid);
  if (handle != NULL) {
    TerminateProcess(handle, 1);
    CloseHandle(handle);
  }
  for (int other = 0; with_descendants && other < count; other++) {
    BOOL is_child = table[other].parent == process.pid && table[other].started_ms >= process.started_ms;
    if (is_child && other != index) end_process(other, TRUE);
  }
}

static BOOL has_flag(char **words, const char *flag) {
  while (*words != NULL && _stricmp(*words, flag) != 0) words++;
  return *words != NULL;
}

int main(int word_count, char **words) {
  if (!has_flag(words, "/F")) {
    fputs("A console program can only be ended with /F.\n", stderr);
    return 1;
  }
  count = list_processes(table);
  for (int word = 2; word < word_count; word++) {
    if (_stricmp(words[word - 1], "/PID") != 0) continue;
    for (int index = 0; index < count; index++) {
      if (table[index].pid == strtoul(words[word], NULL, 10)) end_process(index, has_flag(words, "/T"));
    }
  }
  return 0;
}
