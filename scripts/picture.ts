// npm run picture: runs the demo in a PTY and saves the screen as docs/dashboard.svg.
import { writeFileSync } from 'node:fs';
import setup from '../test/rig/global-setup.ts';
import { svgOf } from '../test/rig/picture.ts';
import { Project } from '../test/rig/project.ts';
import { Terminal } from '../test/rig/terminal.ts';

process.on('exit', setup());
const terminal = new Terminal(new Project({ tasks: null, settings: null }), ['demo'], { cols: 112, rows: 22 });
await terminal.shows(/Ran node --test.*\n.*└ \.+[\s\S]*Last attempt: 1 test that ran/);
writeFileSync('docs/dashboard.svg', svgOf(terminal.screen));
terminal.child.kill('SIGTERM');
await terminal.exit;
