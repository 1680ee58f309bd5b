import { isWindows } from '../../process/platform.ts';
import type { Folder, Toolchain } from '../toolchain.ts';

const WRAPPER = isWindows ? '.\\gradlew.bat' : './gradlew';

const isProject = ({ names }: Folder): boolean => names.some((name) => /^(build|settings)\.gradle(\.kts)?$/.test(name));

export const gradle: Toolchain = {
  name: 'gradle',
  manifest: /\.gradle(\.kts)?$/,
  detect(folder) {
    if (!isProject(folder) || folder.above.some(isProject)) return [];
    const program = folder.has('gradlew') ? WRAPPER : 'gradle';
    // A daemon would be ended with the check that started it.
    return [
      { stage: 'build', argv: [program, '--no-daemon', 'assemble'] },
      { stage: 'test', argv: [program, '--no-daemon', 'test'] },
    ];
  },
};
