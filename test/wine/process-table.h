/* The process table of Wine, for the stand-ins of the Windows programs that it lacks. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>
#include <tlhelp32.h>

#define MAX_PROCESSES 1024
#define TICKS_PER_MS 10000
#define MS_FROM_1601_TO_1970 11644473600000ULL

typedef struct {
  DWORD pid;
  DWORD parent;
  ULONGLONG started_ms;
} Process;

/* 0 if the process has ended. */
static ULONGLONG start_of(DWORD pid) {
  HANDLE process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | SYNCHRONIZE, FALSE, pid);
  if (process == NULL) return 0;
  FILETIME created, exited, kernel, user;
  BOOL is_running =
      WaitForSingleObject(process, 0) == WAIT_TIMEOUT && GetProcessTimes(process, &created, &exited, &kernel, &user);
  CloseHandle(process);
  if (!is_running) return 0;
  ULARGE_INTEGER ticks = {.LowPart = created.dwLowDateTime, .HighPart = created.dwHighDateTime};
  return ticks.QuadPart / TICKS_PER_MS - MS_FROM_1601_TO_1970;
}

/* Returns how many there are. */
static int list_processes(Process *table) {
  HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
  PROCESSENTRY32 entry = {.dwSize = sizeof entry};
  int count = 0;
  for (BOOL more = Process32First(snapshot, &entry); more && count < MAX_PROCESSES; more = Process32Next(snapshot, &entry)) {
    Process process = {entry.th32ProcessID, entry.th32ParentProcessID, start_of(entry.th32ProcessID)};
    if (process.started_ms != 0) table[count++] = process;
  }
  CloseHandle(snapshot);
  return count;
}
