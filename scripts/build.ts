import { buildAll } from './build/index';

await buildAll();
