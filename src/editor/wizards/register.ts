import type { App } from '../app';
import { connect } from './connect';
import { setUpJob } from './set-up-job';

export function register(app: App): void {
  app.registerCommand('tidemark.connect', () => connect(app));
  app.registerCommand('tidemark.setUpJob', (...args) => setUpJob(app, args));
}
