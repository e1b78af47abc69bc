import { ensureProgram } from '../../../scripts/programs';

export default function () {
  ensureProgram('java');
  ensureProgram('h2');
}
