/*
 * A Windows program that stands in for another. A copy named git.exe runs the command line that git.exe.line holds, in
 * UTF-16, followed by its own arguments exactly as they came, and exits with that command's code.
 *
 * launcher.exe is committed, so that installing needs no C compiler. scripts/build-launcher.sh makes it from this file.
 */
#include <windows.h>

/* The most that Windows allows in a command line or a path. */
#define MAX_LINE 32768
#define CANNOT_RUN 127

static WCHAR line_file[MAX_LINE + 8];
static WCHAR line[2 * MAX_LINE];
static STARTUPINFOW startup;

static void fail(const char *message) {
  DWORD written;
  WriteFile(GetStdHandle(STD_ERROR_HANDLE), message, lstrlenA(message), &written, NULL);
  ExitProcess(CANNOT_RUN);
}

static void read_line(void) {
  GetModuleFileNameW(NULL, line_file, MAX_LINE);
  lstrcatW(line_file, L".line");
  HANDLE file = CreateFileW(line_file, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_EXISTING, 0, NULL);
  DWORD bytes = 0;
  if (file == INVALID_HANDLE_VALUE || !ReadFile(file, line, (MAX_LINE - 1) * sizeof(WCHAR), &bytes, NULL) || bytes == 0)
    fail("agy-runner: the .line file beside this program cannot be read.\n");
  CloseHandle(file);
}

static const WCHAR *own_arguments(void) {
  const WCHAR *rest = GetCommandLineW();
  for (BOOL is_quoted = FALSE; *rest != L'\0' && (is_quoted || (*rest != L' ' && *rest != L'\t')); rest++)
    is_quoted ^= *rest == L'"';
  return rest;
}

/* The command gets the same Ctrl+C, and this program ends when that does. */
static BOOL WINAPI outlast_interrupt(DWORD event) {
  return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
}

void start(void) {
  read_line();
  lstrcatW(line, own_arguments());
  SetConsoleCtrlHandler(outlast_interrupt, TRUE);

  startup.cb = sizeof startup;
  startup.dwFlags = STARTF_USESTDHANDLES;
  startup.hStdInput = GetStdHandle(STD_INPUT_HANDLE);
  startup.hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE);
  startup.hStdError = GetStdHandle(STD_ERROR_HANDLE);
  /* Without a console to inherit, the command would open a window. */
  DWORD flags = GetConsoleCP() == 0 ? CREATE_NO_WINDOW : 0;
  PROCESS_INFORMATION child;
  if (!CreateProcessW(NULL, line, NULL, NULL, TRUE, flags, NULL, NULL, &startup, &child))
    fail("agy-runner: the command in the .line file beside this program cannot be started.\n");

  DWORD exit_code = CANNOT_RUN;
  WaitForSingleObject(child.hProcess, INFINITE);
  GetExitCodeProcess(child.hProcess, &exit_code);
  ExitProcess(exit_code);
}
