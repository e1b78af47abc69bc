// Usage: npm run package [-- FILE.vsix]
import { packageExtension } from './build/vsix';

await packageExtension(process.argv[2]);
