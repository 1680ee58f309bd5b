/**
 * What the one PowerShell of a launch runs, for `answererOf`. Its requests:
 *
 * - `list`, or `list <pid>`: "<pid> <parent> <start in milliseconds>" for each process, with commas between them.
 * - `awake` and `sleep`: sets and clears ES_SYSTEM_REQUIRED, with ES_CONTINUOUS. It also ends with the process.
 *
 * It becomes one argument on one line, so each statement ends with a semicolon, and it holds no double quote.
 */
const POWERSHELL_SCRIPT = `
$ErrorActionPreference = 'Stop';
$ProgressPreference = 'SilentlyContinue';
function Get-Rows($only) {
  $query = 'SELECT ProcessId, ParentProcessId, CreationDate FROM Win32_Process';
  if ($only) { $query += ' WHERE ProcessId = ' + [uint32]$only };
  foreach ($each in (Get-CimInstance -Query $query)) {
    if ($each.CreationDate) {
      '{0} {1} {2}' -f $each.ProcessId, $each.ParentProcessId, ([DateTimeOffset]$each.CreationDate).ToUnixTimeMilliseconds();
    };
  };
};
function Set-Power([uint32]$flags) {
  if (-not ('AgyRunner.Power' -as [type])) {
    $import = '[DllImport({0}kernel32.dll{0})] public static extern uint SetThreadExecutionState(uint flags);' -f [char]34;
    Add-Type -Namespace AgyRunner -Name Power -MemberDefinition $import;
  };
  if ([AgyRunner.Power]::SetThreadExecutionState($flags) -eq 0) { throw 'Windows refused the request' };
};
while ($null -ne ($request = [Console]::In.ReadLine())) {
  $verb, $subject = $request.Split(' ');
  try {
    $rows = switch ($verb) {
      'list' { Get-Rows $subject }
      'awake' { Set-Power 2147483649 }
      'sleep' { Set-Power 2147483648 }
      default { throw 'Unknown request' }
    };
    $answer = 'done:' + (@($rows) -join ',');
  } catch {
    $answer = 'failed:' + ($_.Exception.Message -replace '\\s+', ' ');
  };
  [Console]::Out.WriteLine($answer);
}`
  .replace(/\s+/g, ' ')
  .trim();

/** With no input format, PowerShell leaves its stdin to the script. */
const FLAGS = ['-NoProfile', '-NonInteractive', '-InputFormat', 'None'];

export const POWERSHELL = ['powershell.exe', ...FLAGS, '-Command', POWERSHELL_SCRIPT];
