import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));
export const dist = join(root, 'dist');
export const cli = join(dist, 'cli.js');
export const testResults = join(root, 'test-results');
