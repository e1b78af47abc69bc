export { guessTimeFormat } from './times';
