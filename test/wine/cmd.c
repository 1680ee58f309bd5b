/*
 * Stands in front of Wine's cmd.exe, as ComSpec, for two gaps in Wine 8: a program in a pseudo-terminal gets no standard
 * handles, and cmd.exe cannot read "(command) 2>&1".
 */
#include <stdio.h>
#include <wchar.h>
#include <windows.h>

#define MAX_LINE 32768

static HANDLE open_console(const wchar_t *name) {
  SECURITY_ATTRIBUTES inheritable = {.nLength = sizeof inheritable, .bInheritHandle = TRUE};
  return CreateFileW(name, GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, &inheritable,
                     OPEN_EXISTING, 0, NULL);
}

static const wchar_t *after_program(const wchar_t *line) {
  BOOL is_quoted = FALSE;
  for (; *line != L'\0' && (is_quoted || *line != L' '); line++) is_quoted ^= *line == L'"';
  return line;
}

/* Blanks out the brackets and the redirection, and returns whether they were there. */
static BOOL unwrap(wchar_t *line) {
  const wchar_t *start = L"/c \"(", *end = L") 2>&1\"";
  wchar_t *opening = wcsstr(line, start);
  if (opening == NULL) return FALSE;
  wchar_t *closing = line + wcslen(line) - wcslen(end);
  if (closing < opening || wcscmp(closing, end) != 0) return FALSE;
  opening[wcslen(start) - 1] = L' ';
  wcscpy(closing, L"\"");
  return TRUE;
}

int main(void) {
  static wchar_t line[MAX_LINE + MAX_PATH];
  GetSystemDirectoryW(line, MAX_PATH);
  wcscat(line, L"\\cmd.exe");
  wcscat(line, after_program(GetCommandLineW()));

  STARTUPINFOW startup = {
      .cb = sizeof startup,
      .dwFlags = STARTF_USESTDHANDLES,
      .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
      .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
      .hStdError = GetStdHandle(STD_ERROR_HANDLE),
  };
  if (GetFileType(startup.hStdOutput) == FILE_TYPE_UNKNOWN) {
    SetConsoleOutputCP(CP_UTF8);
    startup.hStdInput = open_console(L"CONIN$");
    startup.hStdOutput = startup.hStdError = open_console(L"CONOUT$");
  }
  if (unwrap(line)) startup.hStdError = startup.hStdOutput;

  PROCESS_INFORMATION child;
  if (!CreateProcessW(NULL, line, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child)) {
    fprintf(stderr, "Wine's cmd.exe could not be started: error %lu.\n", GetLastError());
    return 1;
  }
  DWORD exit_code = 1;
  WaitForSingleObject(child.hProcess, INFINITE);
  GetExitCodeProcess(child.hProcess, &exit_code);
  return exit_code;
}
