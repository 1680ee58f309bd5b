import { isWindows } from '../../process/platform.ts';
import type { Toolchain } from '../toolchain.ts';

const WRAPPER = isWindows ? '.\\mvnw.cmd' : './mvnw';

export const maven: Toolchain = {
  name: 'maven',
  manifest: /^pom\.xml$/,
  detect(folder) {
    if (!folder.has('pom.xml') || folder.above.some((above) => above.read('pom.xml').includes('<modules>'))) return [];
    const program = folder.has('mvnw') ? WRAPPER : 'mvn';
    return [
      { stage: 'build', argv: [program, '-B', 'compile'] },
      { stage: 'test', argv: [program, '-B', '--fail-at-end', 'test'] },
    ];
  },
};
