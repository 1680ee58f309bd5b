import { isWindows } from '../../process/platform.ts';
import type { Folder, Toolchain } from '../toolchain.ts';

const GRADLE_WRAPPER = isWindows ? '.\\gradlew.bat' : './gradlew';

const isGradleProject = ({ names }: Folder): boolean =>
  names.some((name) => /^(build|settings)\.gradle(\.kts)?$/.test(name));

export const gradle: Toolchain = {
  name: 'gradle',
  manifest: /\.gradle(\.kts)?$/,
  detect(folder) {
    if (!isGradleProject(folder) || folder.above.some(isGradleProject)) return [];
    const program = folder.has('gradlew') ? GRADLE_WRAPPER : 'gradle';
    // A daemon would be ended with the check that started it.
    return [
      { stage: 'build', argv: [program, '--no-daemon', 'assemble'] },
      { stage: 'test', argv: [program, '--no-daemon', 'test'] },
    ];
  },
};

const MAVEN_WRAPPER = isWindows ? '.\\mvnw.cmd' : './mvnw';

export const maven: Toolchain = {
  name: 'maven',
  manifest: /^pom\.xml$/,
  detect(folder) {
    if (!folder.has('pom.xml') || folder.above.some((above) => above.read('pom.xml').includes('<modules>'))) return [];
    const program = folder.has('mvnw') ? MAVEN_WRAPPER : 'mvn';
    return [
      { stage: 'build', argv: [program, '-B', 'compile'] },
      { stage: 'test', argv: [program, '-B', '--fail-at-end', 'test'] },
    ];
  },
};
